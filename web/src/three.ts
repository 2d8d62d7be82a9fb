export { Figure } from "./three/figure.js";
export { Mannequin } from "./three/mannequin.js";
