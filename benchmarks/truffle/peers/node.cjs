/* global process */
// Arguments: the suite's folder, a benchmark, its size, and seconds. Prints the median milliseconds of the last third.
const [folder, name, size, seconds] = process.argv.slice(2);
const benchmark = require(`${folder}/${name.toLowerCase()}.js`).newInstance();
const times = [];
while (performance.now() < seconds * 1000 || times.length < 3) {
  const start = performance.now();
  if (!benchmark.innerBenchmarkLoop(Number(size))) {
    throw new Error(`${name} gave a wrong result`);
  }
  times.push(performance.now() - start);
}
const warmed = times.slice(-Math.floor(times.length / 3)).sort((a, b) => a - b);
console.log(warmed[Math.floor(warmed.length / 2)]);
