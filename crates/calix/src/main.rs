//! The `calix` command.

mod cache;
mod explain;
mod java;
mod jdk;
mod replay;

use std::env;
use std::process::ExitCode;

const USAGE: &str = "\
Usage: calix java [options] <main class | -jar file | -m module | source file> [arguments]
       calix image -o <file> [options] <arguments of java>
       calix replay [options] <file>
       calix explain [options] <arguments of java>
       calix cache [--clear | --wait]
       calix jdk
       calix --version

`calix java` takes the command line of the JDK's `java`. `calix java --help` lists its options.
`calix image` writes one executable that runs a program with no JDK. `calix image --help` has its options.
`calix replay` repeats a compilation that -XX:CompileCommand=DumpReplay has recorded.
`calix explain` runs a program, then shows what the optimizer did to it. `calix explain --help` has its options.
`calix cache` shows what is kept between runs. `--clear` removes it, and `--wait` waits for its writers.
`calix jdk` prints the home folder of the JDK that Calix uses.";

fn main() -> ExitCode {
    if calix_image::Image::is_running() {
        return java::image::run();
    }
    let mut arguments = env::args_os().skip(1);
    let command = arguments.next().unwrap_or_default();
    match command.to_string_lossy().as_ref() {
        "java" => return java::run(arguments.collect(), None),
        "image" => return java::image::build(arguments.collect()),
        "explain" => return explain::run(&arguments.collect::<Vec<_>>()),
        "replay" => return replay::run(arguments.collect()),
        "cache" => return cache::run(&arguments.collect::<Vec<_>>()),
        calix_jdk::snapshot::WRITER_COMMAND => calix_jdk::snapshot::write_layer(arguments.collect()),
        "jdk" => match jdk::find_or_install() {
            Ok(home) => println!("{}", home.display()),
            Err(advice) => {
                eprintln!("{advice}");
                return ExitCode::FAILURE;
            }
        },
        "--version" | "-V" => println!("calix {}", env!("CARGO_PKG_VERSION")),
        "--help" | "-h" | "help" => println!("{USAGE}"),
        unknown => {
            if !unknown.is_empty() {
                eprintln!("Error: unknown command `{unknown}`\n");
            }
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
