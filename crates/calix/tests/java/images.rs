//! `calix image`, on the programs in `tests/image`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use libtest_mimic::{Failed, Trial};

use crate::process::{self, DEFAULT_TIMEOUT, Outcome};
use crate::subject::{check_in_order, files};
use crate::{SCRATCH, cache, calix_with_cache, java_home, javac, repository, stock};

/// What `Touch` is asked to do, what it is told of that, and the `--keep` that makes it work.
const REMOVED: [(&str, &str, &str); 8] = [
    ("load:Touch$Unused", "class Touch$Unused", "Touch.Unused"),
    ("load:java.sql.Date", "class java.sql.Date", "java.sql.Date"),
    ("initialize:Touch$Named", "static initializer of Touch$Named", "Touch.Named"),
    ("construct:Touch$Overriding", "constructor Touch$Overriding()", "Touch.Overriding::new"),
    ("read:Touch:unusedField", "field Touch.unusedField", "Touch::unusedField"),
    ("call:Touch:unusedMethod", "method Touch.unusedMethod()", "Touch::unusedMethod"),
    ("handle:Touch:unusedMethod", "method Touch.unusedMethod()", "Touch::unusedMethod"),
    ("dispatch:Touch$Overriding", "method Touch$Overriding.name()", "Touch.Overriding::name"),
];

/// The arguments, and a part of the error.
const REFUSED: [(&str, &str); 13] = [
    ("-cp classes Hello", "-o must name"),
    ("-o", "-o needs a value"),
    ("-o out -cp classes", "No program"),
    ("-o out -cp classes Hello --closed", "`--closed` follows the program"),
    ("-o out -version", "takes no option that does something else"),
    ("-o out --compile-time soon -cp classes Hello", "needs a number of seconds"),
    ("-o classes -cp classes Hello", "not a plain file"),
    ("-o absent/out -cp classes Hello", "Cannot write absent/out"),
    ("-o out --closed-world -cp classes Absent", "Could not find or load main class Absent"),
    ("-o out --closed-world -cp manifest Hello", "Cannot read the jar file"),
    ("-o out --closed-world -jar lib/library.jar", "has no Main-Class"),
    ("-o out --closed-world -p modules -m till", "has no main class"),
    ("-o out --closed-world --keep Hello::absent -cp classes Hello", "matches no class or member"),
];

pub fn trials() -> Vec<Trial> {
    let trial = |name: &str, test: fn() -> Result<(), Failed>| Trial::test(format!("images::{name}"), test);
    vec![
        trial("open_world", open_world),
        trial("closed_world", || compare("--closed-world", "-cp lib/library.jar:classes Closed", &[])),
        trial("modules", || compare("--closed-world", "-p modules -m shop", &[])),
        trial("native_library", native_library),
        trial("removals", removals),
        trial("why", why),
        trial("build_time", build_time),
        trial("unfit_initializers", unfit_initializers),
        trial("refusals", refusals),
    ]
}

fn open_world() -> Result<(), Failed> {
    let (java, arguments) = ("-Dbaked=in -jar app.jar", ["Hidden", "-cp", "@file", "--help", ""]);
    let (image, report) = build("", java)?;
    check_in_order(&report.stderr, &["[1/4]", "[4/4]", "The application", "Compiled code", "Total"])?;
    assert!(!report.stderr.contains("initialized") && !report.stderr.contains("will boot"), "{}", report.stderr);
    same_as_stock(&image, java, &arguments)?;

    let bytes = fs::read(&image)?;
    for private in [MARKER, &inputs()?.display().to_string()] {
        assert!(!contains(&bytes, private), "the image holds {private}");
    }
    fs::write(&image, &bytes[..bytes.len() - 100_000])?;
    let cut = run(&image, &[])?;
    assert!(cut.status == Some(1) && cut.stderr.contains("truncated"), "{}", cut.stderr);
    Ok(())
}

fn native_library() -> Result<(), Failed> {
    let (folder, include) = (inputs()?.join("native"), java_home().join("include"));
    fs::create_dir_all(&folder)?;
    for (name, link) in [("twice", &[][..]), ("answer", &["-L.", "-ltwice", "-Wl,-rpath,$ORIGIN"])] {
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-Wall", "-Werror", "-I"]).arg(&include).arg("-I").arg(include.join("linux"));
        cc.arg(sources().join(format!("native/{name}.c"))).arg(format!("-olib{name}.so"));
        process::succeed(cc.arg(format!("-Wl,-soname,lib{name}.so")).args(link).current_dir(&folder))?;
    }
    compare("--closed-world", "--enable-native-access=ALL-UNNAMED -Djava.library.path=native -cp classes Native", &[])
}

fn removals() -> Result<(), Failed> {
    let java = "--sun-misc-unsafe-memory-access=allow -cp classes Touch";
    let (image, report) = build("--closed-world", java)?;
    let outcome = run(&image, &REMOVED.map(|(request, ..)| request))?;
    let errors = REMOVED.map(|(_, what, keep)| {
        format!("Error: The {what} was removed from this image by --closed-world. To save it, add --keep {keep}\n")
    });
    check_in_order(&outcome.stdout, &errors.each_ref().map(String::as_str))?;
    same_as_stock(&image, java, &["load:Absent", "call:Touch:absent", "read:Touch:absent"])?;

    assert_eq!(run(&image, &["list:Touch"])?.stdout, "[allocate, main, members, touch]\n");
    assert!(report.stderr.contains("Warning: Touch::members(Class) lists the members"), "{}", report.stderr);

    let cures = REMOVED.map(|(.., keep)| keep).join(",");
    compare(&format!("--closed-world --keep {cures}"), java, &REMOVED.map(|(request, ..)| request))
}

fn why() -> Result<(), Failed> {
    let chains = process::succeed(&mut image_command("--why Touch.Base::name,Touch.unusedField -cp classes Touch")?)?;
    let expected = "\
Touch$Base::name()
  is what an instance of Touch$Base runs for Touch$Base::name(),
  which is called by Touch::touch(String[]),
  which is called by Touch::main(String[]),
  which is where the program starts.
Touch::unusedField is not reachable.
";
    process::compare(expected, &chains.stdout, String::new)
}

fn build_time() -> Result<(), Failed> {
    let options = "--closed-world --initialize-at-build-time=Early.Table --compile-time=60";
    let (image, report) = build(options, "-Xbatch -cp classes Early")?;
    assert!(report.stderr.contains("Table is initialized") && !report.stderr.contains("Early is"), "{}", report.stderr);
    assert_eq!(
        run(&image, &["1"])?.stdout,
        "Early is initialized\nDice is initialized\n[0, 1, 4, 9, 16] found 1\n947656708\n"
    );

    // `mix` starts in stored code, and the optimizer takes over when the loop around it is hot.
    let mut command = Command::new(&image);
    let log = process::succeed(command.arg("1000000").env_clear().env("JAVA_TOOL_OPTIONS", "-XX:+PrintCompilation"))?;
    let has_line = |method, source| log.stdout.lines().any(|line| line.contains(method) && line.contains(source));
    assert!(has_line("Early::mix", "from the cache") && has_line("Early::main", "of code in"), "{}", log.stdout);
    Ok(())
}

fn unfit_initializers() -> Result<(), Failed> {
    let cases = [("Personal", "Early$Personal.HOME"), ("Failing", "For input string: \"no number\"")];
    cases.iter().try_for_each(|(class, error)| {
        refuses(&format!("-o unfit --closed-world --initialize-at-build-time=Early.{class} -cp classes Early"), error)
    })
}

fn refusals() -> Result<(), Failed> {
    REFUSED.iter().try_for_each(|(arguments, error)| refuses(arguments, error))?;
    assert!(!inputs()?.join("out").exists());
    Ok(())
}

fn refuses(arguments: &str, error: &str) -> Result<(), Failed> {
    let outcome = process::run(&mut image_command(arguments)?, DEFAULT_TIMEOUT)?;
    assert!(matches!(outcome.status, Some(1 | 2)) && outcome.stderr.contains(error), "{arguments}: {}", outcome.stderr);
    Ok(())
}

fn compare(options: &str, java: &str, arguments: &[&str]) -> Result<(), Failed> {
    same_as_stock(&build(options, java)?.0, java, arguments)
}

fn same_as_stock(image: &Path, java: &str, arguments: &[&str]) -> Result<(), Failed> {
    let mut oracle = stock("java");
    let expected = process::run(oracle.args(java.split(' ')).args(arguments).current_dir(inputs()?), DEFAULT_TIMEOUT)?;
    let outcome = run(image, arguments)?;
    assert!(!expected.stdout.is_empty(), "{}", expected.stderr);
    process::compare(&expected.transcript(), &outcome.transcript(), || outcome.stderr)
}

/// In a folder in which none of its inputs is.
fn run(image: &Path, arguments: &[&str]) -> Result<Outcome, Failed> {
    process::run(Command::new(image).args(arguments).env_clear().current_dir("/"), DEFAULT_TIMEOUT)
}

/// It is in the builder's environment, and must not get into an image.
const MARKER: &str = "secret-of-the-builder";

fn build(options: &str, java: &str) -> Result<(tempfile::TempPath, Outcome), Failed> {
    let image = tempfile::NamedTempFile::new_in(SCRATCH)?.into_temp_path();
    let mut command = image_command(&format!("{options} {java}"))?;
    let report = process::succeed(command.arg("-o").arg(&image).env("SECRET", MARKER).env("HOME", MARKER))?;
    Ok((image, report))
}

fn image_command(arguments: &str) -> Result<Command, Failed> {
    let mut command = calix_with_cache(cache());
    command.arg("image").args(arguments.split_whitespace()).current_dir(inputs()?);
    Ok(command)
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.chunk_by(|_, next| next.is_ascii()).any(|run| String::from_utf8_lossy(run).contains(text))
}

fn sources() -> PathBuf {
    repository().join("tests/image")
}

/// A folder with the classes, jars and modules.
fn inputs() -> Result<PathBuf, Failed> {
    static FOLDER: LazyLock<Result<PathBuf, Failed>> = LazyLock::new(|| {
        let (folder, sources) = (Path::new(SCRATCH).join("images"), sources());
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("manifest"), "Class-Path: lib/library.jar\nAdd-Opens: java.base/java.lang\n")?;
        let compile = |arguments: &str, source_folder: &str| {
            let files = files(&sources.join(source_folder), "java")?;
            process::succeed(javac().args(arguments.split(' ')).args(files).current_dir(&folder))
        };
        let jar = |arguments: &str, resources: &[&Path]| {
            let mut jar = stock("jar");
            jar.args(["-J-XX:TieredStopAtLevel=1", "--create", "--file"]).args(resources);
            process::succeed(jar.args(arguments.split(' ')).current_dir(&folder))
        };
        compile("-d library --release 17", "library/library")?;
        compile("-d versioned --release 21", "versioned")?;
        compile("-d classes -cp library", "app")?;
        let mut modules = javac();
        modules.args(["-d", "exploded", "--module", "shop,till", "--module-source-path"]).arg(sources.join("modules"));
        process::succeed(modules.current_dir(&folder))?;

        let (library, path) = (sources.join("library"), Path::new);
        let start = [path("lib/library.jar"), path("-C"), &library, path("META-INF"), path("-C"), &library];
        jar("library/motto.txt -C library . --release 21 -C versioned .", &start)?;
        jar("app.jar --main-class Features --manifest manifest -C classes .", &[])?;
        jar("modules/shop.jar --main-class shop.Main -C exploded/shop .", &[])?;
        jar("modules/till.jar -C exploded/till .", &[])?;
        Ok(folder)
    });
    FOLDER.clone()
}
