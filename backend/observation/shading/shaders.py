"""GLSL for plain shading. `stage_nodes` in the add-on builds the same sky, ground and haze for Cycles."""

from ...world.shots import outdoors

_NUMBERS = (
    *("ROUGHNESS", "CREASE", "WALL_FROM", "STONY_FROM", "STONY_RISE"),
    *("SKY_DIP", "SKY_FALL", "CLOUD_CURVE", "CLOUD_SCALE", "CLOUD_SOFTNESS", "CLOUD_RISE"),
)
_VECTORS = {name: getattr(outdoors, name) for name in ("TONES", "SLOPES", "STOPS", "ROCK_FROM")}
_CONSTANTS = {name: getattr(outdoors, name) for name in _NUMBERS}
_CONSTANTS |= {name: f"vec{len(value)}{value}" for name, value in _VECTORS.items()}

_HEAD = (
    "#version 330\n"
    + "".join(f"#define {name} {value}\n" for name, value in _CONSTANTS.items())
    + """
uniform vec3 horizon;
uniform sampler2D pattern;
layout(location = 0) out vec4 out_plain;
layout(location = 1) out vec4 out_sunlit;
layout(location = 2) out vec4 out_ambient;
layout(location = 3) out vec4 out_shape;
"""
)

_SURFACE = """
uniform vec3 sun, sunlight, ambient[3], forwards;
uniform vec2 haze;  // where it begins, and its share per metre
uniform mat4 shadow_from_eye[2];
uniform vec2 shadow_metres[2];  // of a texel, and of the whole depth
uniform sampler2DShadow near_test, far_test;
uniform sampler2D near_depth, far_depth;
in vec3 offset; in vec3 facing;

vec3 from_all_round(vec3 way) { return max(ambient[0] + way.y * (ambient[1] + way.y * ambient[2]), 0.0); }

// How much of the sun is seen, and the metres to what hides it.
vec2 shadow(int map, sampler2DShadow test, sampler2D depth, vec3 normal) {
    vec3 lifted = offset + shadow_metres[map].x * (1.3 * normal + sun);
    vec3 at = 0.5 + 0.5 * (shadow_from_eye[map] * vec4(lifted, 1.0)).xyz;
    float seen = all(lessThan(abs(at - 0.5), vec3(0.499))) ? textureLod(test, at, 0.0) : 1.0;
    return vec2(seen, (1.0 - seen) * max(at.z - textureLod(depth, at.xy, 0.0).r, 0.0) * shadow_metres[map].y);
}

// `matt` and `gloss` are what the surface sends to the eye of the sun's light, and `soft` of the rest.
void emit(vec3 normal, vec3 matt, float gloss, vec3 soft, float is_fighter) {
    vec2 near = shadow(0, near_test, near_depth, normal), far = shadow(1, far_test, far_depth, normal);
    float clear = exp(-haze.y * max(length(offset) - haze.x, 0.0)), seen = near.x * far.x;
    vec3 sunlit = clear * sunlight * (matt + gloss);
    out_plain = vec4(sunlit * seen + clear * soft + (1.0 - clear) * horizon, seen);
    out_sunlit = vec4(sunlit, max(near.y, far.y));
    out_ambient = vec4(clear * soft, is_fighter);
    out_shape = vec4(normal, 1.0 / max(dot(offset, forwards), 0.05));
}
"""

OBJECTS = (
    _HEAD
    + _SURFACE
    + """
uniform sampler2D picture;
uniform float label;  // 1 on a fighter
in vec2 spot; in vec3 tint;
void main() {
    vec4 texel = texture(picture, spot, -0.5);
    vec3 square = normalize(cross(dFdx(offset), dFdy(offset)));
    float agreement = dot(facing, square) / max(length(facing), 1e-30);
    vec3 normal = abs(agreement) > CREASE ? sign(agreement) * normalize(facing) : square;
    vec3 to_eye = -normalize(offset), between = normalize(to_eye + sun);
    if (texel.a < 0.5) discard;
    vec3 decoded = mix(texel.rgb / 12.92, pow((texel.rgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, texel.rgb));
    float lit = max(dot(normal, sun), 0.0), faced = clamp(dot(normal, to_eye), 0.02, 1.0);
    float sheen = 0.034 + 0.13 * pow(1.0 - 0.999 * faced, 3.5);  // the share that a rough dielectric mirrors
    vec3 colour = clamp(tint * decoded, 0.0, 1.0) * (1.0 - sheen);

    float wide = pow(ROUGHNESS, 4.0), peak = max(dot(normal, between), 0.0);  // GGX, with Smith's shadowing
    float spread = peak * peak * (wide - 1.0) + 1.0;
    float open = 0.5 / (lit * sqrt(mix(faced * faced, 1.0, wide)) + faced * sqrt(mix(lit * lit, 1.0, wide)));
    float fresnel = 0.04 + 0.96 * pow(clamp(1.0 - dot(to_eye, between), 1e-4, 1.0), 5.0);
    vec3 mirrored = normalize(reflect(-to_eye, normal) + 0.3 * normal);
    vec3 soft = colour * from_all_round(normal) + sheen * from_all_round(mirrored);
    emit(normal, colour * lit, wide / (spread * spread) * open * fresnel * lit, soft, label);
}"""
)

GROUND_VERTICES = """#version 330
uniform mat4 clip_from_eye;
uniform vec3 shift;
in vec3 position; in vec3 normal;
out vec3 offset; out vec3 facing;
void main() { offset = position + shift; facing = normal; gl_Position = clip_from_eye * vec4(offset, 1.0); }"""

GROUND = (
    _HEAD
    + _SURFACE
    + """
uniform mat2 broad_tiles, fine_tiles;
uniform vec3 ground[3], rock, eye;  // the eye's place within the pattern's period
uniform float relief;
// Ground is seen at a slant, so two samples lie above each other in a pixel.
vec4 sampled(vec2 at) {
    vec2 rise = 0.25 * dFdy(at);
    float level = log2(textureSize(pattern, 0).x * max(0.8 * length(dFdx(at)), 1.3 * length(rise)));
    return 0.5 * (textureLod(pattern, at + rise, level) + textureLod(pattern, at - rise, level));
}
void main() {
    vec3 square = normalize(cross(dFdx(offset), dFdy(offset))), place = eye + offset;
    vec2 spot = abs(square.y) > WALL_FROM ? place.xz : abs(square.x) > abs(square.z) ? place.yz : place.xy;
    vec4 broad = sampled(broad_tiles * spot), fine = sampled(fine_tiles * spot);
    vec3 normal = normalize(dot(facing, square) < 0.0 ? -facing : facing);
    float tone = 0.5 + dot(TONES, vec2(broad.r, fine.r) - 0.5);
    vec2 shares = clamp((tone - STOPS.xy) / (STOPS.yz - STOPS.xy), 0.0, 1.0);
    float steep = clamp((normal.y - ROCK_FROM.x) / (ROCK_FROM.y - ROCK_FROM.x), 0.0, 1.0);
    float stony = max(steep, fine.a * clamp(relief * (broad.r - STONY_FROM) / STONY_RISE, 0.0, 1.0));
    vec3 colour = mix(mix(mix(ground[0], ground[1], shares.x), ground[2], shares.y), rock * (0.5 + tone), stony);
    vec2 slope = relief * (SLOPES.x * (broad.gb - 0.5) + SLOPES.y * (fine.gb - 0.5));
    vec3 bumped = normalize(normal + vec3(slope.x, 0.0, slope.y));
    colour *= 1.0 - 0.07 * relief * fine.a;  // a stone's slopes cancel in a pixel, but their shade does not
    emit(normal, colour * max(dot(bumped, sun), 0.0), 0.0, colour * from_all_round(bumped), 0.0);
}"""
)

# One triangle that covers the picture, as far away as can be.
SCREEN_VERTICES = """#version 330
out vec2 spot;
void main() { spot = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0; gl_Position = vec4(spot, 1.0, 1.0); }"""

SKY = (
    _HEAD
    + """
uniform mat3 ray_from_spot;
uniform vec3 zenith, cloud;
uniform float cloud_threshold;
in vec2 spot;
void main() {
    vec3 ray = normalize(ray_from_spot * vec3(spot, 1.0));
    float up = max(ray.y + SKY_DIP, 0.0), tone = texture(pattern, CLOUD_SCALE * ray.xz / (up + CLOUD_CURVE), -0.5).r;
    float cover = smoothstep(0.0, CLOUD_SOFTNESS, tone - cloud_threshold) * smoothstep(0.0, CLOUD_RISE, up);
    out_plain = vec4(mix(mix(zenith, horizon, exp(-SKY_FALL * up)), cloud, cover), 1.0);
    out_sunlit = out_ambient = out_shape = vec4(0.0);
}"""
)

CASTER_VERTICES = """#version 330
uniform mat4 clip_from_eye;
in vec3 position;
void main() { gl_Position = clip_from_eye * vec4(position, 1.0); }"""
DEPTH_ONLY = "#version 330\nvoid main() {}"
