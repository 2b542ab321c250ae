// Plays files in three.js, and validates the glTF ones. Arguments: node_modules, then pairs of a file and its fps.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";

const [modules, ...pairs] = process.argv.slice(2);
const from = (name) => import(pathToFileURL(join(modules, "three", name)));
const THREE = await from("build/three.module.js");
const loader = async (name, manager) => new (await from(`examples/jsm/loaders/${name}.js`))[name](manager);
const validator = createRequire(import.meta.url)(join(modules, "gltf-validator"));
console.warn = () => {};

// Node cannot decode pictures.
globalThis.window = globalThis;
THREE.TextureLoader.prototype.load = () => new THREE.Texture();
const noPictures = () => ({ name: "no_pictures", loadTexture: async () => new THREE.Texture() });

async function open(file) {
  const data = new Uint8Array(readFileSync(file));
  if (extname(file) === ".bvh") {
    const { skeleton, clip } = (await loader("BVHLoader")).parse(readFileSync(file, "utf8"));
    return { scene: new THREE.Group().add(skeleton.bones[0]), animations: [clip] };
  }
  if (extname(file) === ".fbx") {
    const scene = (await loader("FBXLoader")).parse(data.buffer, "");
    return { scene, animations: scene.animations, metres: (scene.userData.unitScaleFactor ?? 1) / 100 };
  }
  const externalResourceFunction = async (name) => readFileSync(join(dirname(file), decodeURIComponent(name)));
  const { issues } = await validator.validateBytes(data, { externalResourceFunction });
  const errors = issues.messages.filter((message) => message.severity === 0);
  if (extname(file) === ".gltf") return { scene: new THREE.Group(), animations: [], errors };
  return { ...(await (await loader("GLTFLoader")).register(noPictures).parseAsync(data.buffer, "")), errors };
}

const results = {};
for (let index = 0; index < pairs.length; index += 2) {
  const [file, fps] = [pairs[index], Number(pairs[index + 1])];
  const { scene, animations, metres = 1, errors = [] } = await open(file);
  const joints = {};
  for (const clip of animations) {
    const mixer = new THREE.AnimationMixer(scene);
    const action = Object.assign(mixer.clipAction(clip).setLoop(THREE.LoopOnce), { clampWhenFinished: true });
    for (let row = 0; row <= Math.round(clip.duration * fps); row++) {
      action.reset().play();
      mixer.setTime(row / fps);
      scene.traverse((node) => {
        if (!node.isBone || node.name === "ENDSITE") return;
        const rows = (joints[node.userData.name ?? node.userData.originalName ?? node.name] ??= []);
        rows[row] = node.getWorldPosition(new THREE.Vector3()).multiplyScalar(metres).toArray();
      });
    }
  }
  results[file] = { joints, errors };
}
console.log(JSON.stringify(results));
