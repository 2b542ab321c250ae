"""The embedded painter of version 2: plain shading is computed, and a diffusion model adds the rest of the light."""
