/** WGSL that the kernels of the `registers` family share. Scores are in base 2. */

/** Taylor's series of 2^x, which for |x| ≤ ½ is as exact as f32. */
const exp2Series = [720, 120, 24, 6, 2, 1, 1]
  .map((factorial, at) => `f32(${Math.LN2 ** (6 - at) / factorial})`)
  .reduce((rest, coefficient) => `fma(x, ${rest}, ${coefficient})`)

export const softmaxTerms = (size: number): string => /* wgsl */ `
  const SCALE = ${1 / Math.sqrt(size)};
  const SCORE_SCALE = ${Math.LOG2E / Math.sqrt(size)};
  // A row comes with the first position that it sees, and a key is its viewers and its position.
  fn sees(row: vec2u, key: vec3u) -> bool { return (row.x - key.x < key.y - key.x) & (key.z >= row.y); }
  fn viewerAt(row: u32) -> vec2u { return vec2u(row, oldestFor(row)); }
  // 2^whole, for a whole number up to 0. Adding 2²³ leaves it in the low bits, far faster than a conversion would.
  fn power(whole: f32) -> f32 { return bitcast<f32>(bitcast<u32>(max(whole, -127.0) + ${2 ** 23 + 127}.0) << 23u); }
  // 2^(score − whole). Another whole number scales it exactly, so it does not matter when a running maximum rose.
  fn weightOf(score: f32, whole: f32) -> f32 {
    let x = score - round(score);
    return ${exp2Series} * power(min(round(score) - whole, 0.0));
  }`

/** A tile costs more the later its rows, and a CPU's core takes a run of workgroups. So they alternate between the ends. */
export const ownTile = /* wgsl */ `
  let turn = group / p.keyHeads;
  let tile = tiles[select(turn / 2u, p.rows - 1u - turn / 2u, turn % 2u == 1u)];
  let keyHead = group % p.keyHeads;`
