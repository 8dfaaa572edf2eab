//! Starts the VM and carries out the command, through the JDK's own `LauncherHelper`.

use std::path::PathBuf;
use std::process::ExitCode;

use calix_runtime::Flags;

use super::advice;
use super::command::{Action, Command, Program, Stream};
use super::jni::{Argument, Object, Signature, Thrown, Vm};

const CREATION_FAILED: &str =
    "Error: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.";

/// Java runs on a new thread, because the size of the first thread's stack cannot be chosen.
pub fn launch(java_home: PathBuf, command: Command) -> Result<ExitCode, String> {
    calix_jdk::set_java_home(java_home);
    let java_stack =
        command.size_option("-Xss").filter(|&size| size != 0).unwrap_or(Flags::default().thread_stack_size);
    let builder = std::thread::Builder::new().name("main".into());
    let main = builder.stack_size(calix_runtime::threads::stack_size_for(java_stack)).spawn(move || {
        let vm = Vm::create(&command.vm_options)?;
        let succeeded = carry_out(&vm, &command, java_stack).unwrap_or_else(|thrown| {
            eprintln!("Error: A JNI error has occurred, please check your installation and try again");
            vm.describe(thrown);
            false
        });
        vm.destroy();
        Some(calix_explain::conclude(i32::from(!succeeded)) as u8)
    });
    let main = main.map_err(|error| format!("Error: Could not start the main thread: {error}\n{CREATION_FAILED}"))?;
    main.join().ok().flatten().map(ExitCode::from).ok_or_else(|| CREATION_FAILED.to_owned())
}

/// Returns whether the command succeeded. An exception from the program's own code stays pending.
fn carry_out(vm: &Vm, command: &Command, stack_size: usize) -> Result<bool, Thrown> {
    let helper = Helper { vm, class: vm.find_class(c"sun/launcher/LauncherHelper")? };
    if let Some(option) = &command.show_settings {
        let sizes = [command.size_option("-Xms"), command.size_option("-Xmx"), Some(stack_size)];
        let [initial, max, stack] = sizes.map(|size| Argument::Long(size.unwrap_or(0) as i64));
        let arguments = [Stream::Error.into(), Argument::Object(helper.string(option)?), initial, max, stack];
        helper.call((c"showSettings", c"(ZLjava/lang/String;JJJ)V"), &arguments)?;
    }
    if command.show_resolved_modules {
        helper.call((c"showResolvedModules", c"()V"), &[])?;
    }
    if let Some(stream) = command.show_version {
        vm.call_static(vm.find_class(c"java/lang/VersionProps")?, (c"print", c"(Z)V"), &[stream.into()])?;
    }
    match &command.action {
        Action::Run(program) => return helper.run(program, command),
        Action::Version | Action::FullVersion(_) | Action::ValidateModules => {}
        Action::Help(stream) => helper.print_help(*stream)?,
        Action::ExtraHelp(stream) => helper.call((c"printXUsageMessage", c"(Z)V"), &[(*stream).into()])?,
        Action::ListModules => helper.call((c"listModules", c"()V"), &[])?,
        Action::DescribeModule(name) => {
            helper.call((c"describeModule", c"(Ljava/lang/String;)V"), &[Argument::Object(helper.string(name)?)])?;
        }
        Action::MissingJar => {
            eprintln!("Error: -jar requires jar file specification");
            helper.print_help(Stream::Error)?;
        }
        Action::MissingProgram => helper.call((c"printConciseUsageMessage", c"(Z)V"), &[Stream::Error.into()])?,
    }
    Ok(!matches!(command.action, Action::MissingJar | Action::MissingProgram))
}

struct Helper<'a> {
    vm: &'a Vm,
    class: Object,
}

impl Helper<'_> {
    /// The helper reports a main class that is missing or unfit, and exits.
    fn run(&self, program: &Program, command: &Command) -> Result<bool, Thrown> {
        let vm = self.vm;
        let arguments =
            [Stream::Error.into(), Argument::Int(program.mode as i32), Argument::Object(self.string(&program.name)?)];
        let load = (c"checkAndLoadMain", c"(ZILjava/lang/String;)Ljava/lang/Class;");
        let main_class = advice::while_loading(program, &command.vm_options, || {
            vm.call_static_for_object(self.class, load, &arguments)
        })?;
        let strings: Vec<_> =
            program.arguments.iter().map(|argument| self.string(argument)).collect::<Result<_, _>>()?;
        let strings = [Argument::Object(vm.new_object_array(vm.find_class(c"java/lang/String")?, &strings)?)];
        if command.is_dry_run {
            return Ok(true);
        }
        let (main, arguments): (Signature, &[Argument]) = match vm.static_boolean(self.class, c"noArgMain")? {
            true => ((c"main", c"()V"), &[]),
            false => ((c"main", c"([Ljava/lang/String;)V"), &strings),
        };
        let outcome = match vm.static_boolean(self.class, c"isStaticMain")? {
            true => vm.call_static(main_class, main, arguments),
            false => vm.call_on_new_instance(main_class, main, arguments),
        };
        Ok(outcome.is_ok())
    }

    fn print_help(&self, stream: Stream) -> Result<(), Thrown> {
        self.call((c"initHelpMessage", c"(Ljava/lang/String;)V"), &[Argument::Object(self.string(b"java")?)])?;
        self.call((c"printHelpMessage", c"(Z)V"), &[stream.into()])
    }

    /// Decodes bytes from the command line.
    fn string(&self, bytes: &[u8]) -> Result<Object, Thrown> {
        let arguments = [Stream::Error.into(), Argument::Object(self.vm.new_byte_array(bytes)?)];
        self.vm.call_static_for_object(self.class, (c"makePlatformString", c"(Z[B)Ljava/lang/String;"), &arguments)
    }

    fn call(&self, method: Signature, arguments: &[Argument]) -> Result<(), Thrown> {
        self.vm.call_static(self.class, method, arguments)
    }
}

/// The helper's methods take the stream as `printToStderr`.
impl From<Stream> for Argument {
    fn from(stream: Stream) -> Argument {
        Argument::Boolean(stream == Stream::Error)
    }
}
