use super::*;

fn parse(line: &str) -> Result<Options, OptionError> {
    Options::parse(&split_words(line).unwrap(), false)
}

#[test]
fn bad_options_get_the_stock_messages() {
    let check = |line, message: &str| {
        let (Unrecognized(found) | Invalid(found) | Refused(found) | Impossible(found)) =
            parse(line).err().expect(line);
        assert_eq!(found, message);
    };
    check("-Xfoo", "Unrecognized option: -Xfoo");
    check("-XX:+Foo", "Unrecognized VM option 'Foo'");
    check("-XX:Foo=1", "Unrecognized VM option 'Foo=1'");
    check("-Xmx1q", "Invalid maximum heap size: -Xmx1q");
    check("-Xmx", "Invalid maximum heap size: -Xmx");
    check("-Xmx99999999999t", "Invalid maximum heap size: -Xmx99999999999t");
    check("-Xmx1k", "Too small maximum heap");
    check("-Xms2g -Xmx1g", "Initial heap size set to a larger value than the maximum heap size");
    check("-Xssé", "Invalid thread stack size: -Xssé");
    check("-XX:TieredStopAtLevel=x", "Improperly specified VM option 'TieredStopAtLevel=x'");
    check("-XX:+TieredStopAtLevel", "Unexpected +/- setting in VM option 'TieredStopAtLevel'");
    check("-XX:PrintCompilation", "Missing +/- setting for VM option 'PrintCompilation'");
}

#[test]
fn the_heap_follows_the_options_and_the_memory() {
    let check = |line, megabytes: usize| assert_eq!(parse(line).unwrap().flags.max_heap_size, Some(megabytes << 20));
    check("-Xmx1g -XX:+IgnoreUnrecognizedVMOptions -XX:+Foo", 1024);
    check("-Xmx1g -XX:MaxHeapSize=0x40M", 64);
    check("-XX:MaxRAM=8g", 2048);
    check("-XX:MaxRAM=8g -XX:MaxRAMPercentage=12.5", 1024);
    check("-XX:MaxRAM=8g -Xms3g", 3072);
    check("-XX:MaxRAM=100m", 50);
}

#[test]
fn module_options_become_numbered_properties() {
    let options = parse("--add-opens=a/b=c --add-reads=a=b '--add-opens=d/e=f g' --module-path=m").unwrap();
    let properties: Vec<_> = options.properties.iter().map(|(key, value)| format!("{key} {value}")).collect();
    let expected = [
        "jdk.module.addopens.0 a/b=c",
        "jdk.module.addreads.0 a=b",
        "jdk.module.addopens.1 d/e=f g",
        "jdk.module.path m",
    ];
    assert_eq!(properties, expected);
}

#[test]
fn method_patterns_have_several_spellings() {
    let check = |pattern: &str, expected: Option<[&str; 3]>| {
        let options = parse(&format!("-XX:CompileCommand=exclude,{pattern}")).ok();
        let found = options.as_ref().map(|options| &options.flags.compile_commands[0].1);
        assert_eq!(found.map(|found| [&*found.class, &*found.method, &*found.descriptor]), expected);
    };
    check("a.B::f", Some(["a/B", "f", ""]));
    check("a/B.f(La/C;)V", Some(["a/B", "f", "(La/C;)V"]));
    check("a/B,<init>", Some(["a/B", "<init>", ""]));
    check("*::get*", Some(["*", "get*", ""]));
    check("a*b::f", None);
    check("B", None);
}

#[test]
fn the_most_specific_assertion_option_decides() {
    let check = |line, class, is_system, expected| {
        assert_eq!(parse(line).unwrap().assertions.are_enabled(class, is_system), expected, "{line}");
    };
    check("-ea", "a.B", false, true);
    check("-ea", "a.B", true, false);
    check("-esa", "a.B", true, true);
    check("-ea:a... -da", "a.b.C", true, true);
    check("-da:a.b... -ea:a...", "a.b.C", false, false);
    check("-ea:a.b.C -da:a.b...", "a.b.C", false, true);
    check("-ea:...", "C", false, true);
    check("-ea:...", "a.C", false, false);
}

#[test]
fn logs_are_selected_by_tags_and_levels() {
    let check = |line, expected: &[&str]| {
        let requests = parse(line).unwrap().logging.0;
        let show = |it: &logging::Request| format!("{:?} {} {:?}", it.topic, it.output, it.decorations);
        assert_eq!(requests.iter().map(show).collect::<Vec<_>>(), expected, "{line}");
    };
    check("-verbose:gc -Xlog:gc::none", &["Gc stdout []"]);
    check("-Xlog:gc*,gc+age=trace:file=gc.log:tags,t:filecount=3", &["Gc gc.log [Time, Tags]"]);
    check(
        "'-Xlog:class*:file=\"a:b\":p' -Xloggc:c:d",
        &["ClassLoad a:b [Pid]", "ClassLoadCause a:b [Pid]", "ClassUnload a:b [Pid]", "Gc c:d [Uptime, Level, Tags]"],
    );
    check(
        "-Xlog:all,gc=off:stderr:l",
        &["ClassLoad stderr [Level]", "ClassLoadCause stderr [Level]", "ClassUnload stderr [Level]"],
    );
    check("-verbose -Xlog:disable -Xlog:all=warning -Xlog:class", &[]);
    assert!(parse("-Xlog:gc=loud").is_err() && parse("-Xlog:gc::colour").is_err());
}

#[test]
fn missing_tools_are_refused_by_name() {
    let check = |option: &str, feature| {
        let refusal = parse(&format!("-XX:+IgnoreUnrecognizedVMOptions {option}")).err();
        assert!(matches!(refusal, Some(Impossible(text)) if text.contains(feature) && text.contains(option)));
    };
    check("-agentlib:jdwp=transport=dt_socket", "JDWP");
    check("-agentpath:/a/b.so", "JVMTI");
    check("-XX:StartFlightRecording=filename=a", "flight recording");
}
