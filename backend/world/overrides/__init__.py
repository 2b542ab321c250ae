"""Between ActionGPT and PoseGPT: keys, paths and locks overrule the action and the root that were proposed."""
