# Arguments: the suite's folder, a benchmark, its size, and seconds. Prints the median milliseconds of the last third.
folder, name, size, seconds = ARGV
require "#{folder}/#{name.downcase}"
benchmark = Object.const_get(name).new
times = []
until times.sum >= seconds.to_f * 1000 && times.size >= 3
  start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond)
  raise "#{name} gave a wrong result" unless benchmark.inner_benchmark_loop(size.to_i)

  times << (Process.clock_gettime(Process::CLOCK_MONOTONIC, :float_millisecond) - start)
end
warmed = times.last(times.size / 3).sort
puts warmed[warmed.size / 2]
