//! The VM's options, which are fixed before it boots.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use crate::MethodRef;

/// What the command line asked for. Each field's comment names its option.
#[derive(Clone, Debug)]
pub struct Flags {
    /// `-Xmx`
    pub max_heap_size: Option<usize>,
    /// `-Xms`
    pub initial_heap_size: Option<usize>,
    /// `-Xmn`
    pub young_size: Option<usize>,
    /// `-XX:ParallelGCThreads`; by default, one for each processor.
    pub parallel_gc_threads: Option<usize>,
    /// `-XX:IdleGCDelay`; zero for never.
    pub idle_gc_delay: Duration,
    /// `-XX:MaxRAMPercentage`
    pub max_ram_percentage: f64,
    /// `-XX:MaxMetadataSize`
    pub max_metadata_size: usize,
    /// `-Xss`
    pub thread_stack_size: usize,
    /// `-XX:MaxJavaStackTraceDepth`; zero for no limit.
    pub max_stack_trace_depth: usize,
    /// `-XX:+ShowHiddenFrames`
    pub show_hidden_frames: bool,
    /// `-XX:+ShowCarrierFrames`
    pub show_carrier_frames: bool,
    /// `-XX:+CompactStrings`
    pub compact_strings: bool,
    /// Cleared by `--finalization=disabled`.
    pub finalization: bool,
    /// `-XX:+VMContinuations`
    pub continuations: bool,
    /// `-XX:+AllowRedefinitionToAddDeleteMethods`
    pub redefinition_adds_methods: bool,
    /// `-XX:LogClassLoadingCauseFor`
    pub log_loading_cause_for: Option<String>,
    /// `-XX:+DisplayVMOutputToStderr`
    pub output_to_stderr: bool,
    /// `--enable-preview`
    pub enable_preview: bool,
    /// Cleared by `-Xverify:none`.
    pub verify_classes: bool,
    /// `-XX:+ClassUnloading`.
    pub class_unloading: bool,
    /// `-Xverify:all`: those of the boot loader too.
    pub verify_boot_classes: bool,
    /// `-XX:+ExitOnOutOfMemoryError`
    pub exit_on_out_of_memory: bool,
    /// `-XX:+CrashOnOutOfMemoryError`
    pub crash_on_out_of_memory: bool,
    /// `-XX:OnOutOfMemoryError`
    pub on_out_of_memory: Option<String>,
    /// `-XX:+HeapDumpOnOutOfMemoryError`
    pub dump_heap_on_out_of_memory: bool,
    /// `-XX:HeapDumpPath`: a file, or a folder for it.
    pub heap_dump_path: String,
    /// Cleared by `-XX:-RestrictContended`: `@Contended` has its effect in any class.
    pub restrict_contended: bool,
    /// Cleared by `-Xshare:off`: the cache is neither read nor written.
    pub use_archives: bool,
    /// Cleared by `-XX:-AutoCreateSharedArchive`, which leaves only the JDK's layer, and by `-Xshare:off`.
    pub archive_application: bool,

    /// Cleared by `-Xint`.
    pub compile: bool,
    /// Cleared by `-XX:TieredStopAtLevel=1`.
    pub optimize: bool,
    /// Cleared by `-XX:-TieredCompilation`, which leaves out the baseline tier.
    pub tiered: bool,
    /// `-Xcomp`: compile each method before it first runs.
    pub compile_first: bool,
    /// Cleared by `-Xbatch`: the thread that asks for a compilation waits for it.
    pub background_compilation: bool,
    /// `-XX:CompileThreshold`
    pub compile_threshold: Option<u32>,
    /// `-XX:+Inline`
    pub inline: bool,
    /// `-XX:MaxInlineSize`, in bytes of bytecode.
    pub max_inline_size: Option<usize>,
    /// `-XX:+UseOnStackReplacement`
    pub on_stack_replacement: bool,
    /// `-XX:CompileCommand` and `-XX:CompileOnly`
    pub compile_commands: Vec<(CompileCommand, MethodPattern)>,

    /// `-XX:+DeoptimizeALot`
    pub deoptimize_a_lot: bool,
    /// `-XX:DeoptimizeALotInterval`
    pub deoptimize_a_lot_interval: u32,
    /// `-XX:GCALotInterval`
    pub gc_a_lot_interval: Option<u32>,
    /// `-XX:+ParallelGCALot`
    pub parallel_gc_a_lot: bool,
    /// `-XX:+VerifyAfterGC`
    pub verify_after_gc: bool,
    /// `-XX:+AbortVMOnCompilationFailure`
    pub abort_on_compilation_failure: bool,

    /// `-XX:+PrintCompilation`
    pub print_compilation: bool,
    /// `-XX:+PrintInlining`
    pub print_inlining: bool,
    /// `-XX:+PrintEscapeAnalysis`
    pub print_escape_analysis: bool,
    /// `-XX:+PrintEliminateAllocations`
    pub print_eliminate_allocations: bool,
    /// `-XX:+PrintEliminateLocks`
    pub print_eliminate_locks: bool,
    /// `-XX:+PrintOptimizePtrCompare`
    pub print_optimize_ptr_compare: bool,
    /// `-XX:+PrintPhases`: show the graph after each phase of a compilation that is printed.
    pub print_phases: bool,
    /// `-XX:+VerifyCompiler`: check the graph after each phase, and the register allocation.
    pub verify_compiler: bool,
    /// `-XX:DisablePhases`
    pub disabled_phases: Vec<String>,
    /// `-XX:LoopUnrollLimit`
    pub loop_unroll_limit: Option<usize>,
    /// `-XX:UseAVX`: the newest kind of AVX that code may use, if the processor has it.
    pub use_avx: u8,
    /// `-XX:MaxVectorSize`, in bytes.
    pub max_vector_size: Option<u32>,
    /// `-XX:+PrintCounters`
    pub print_counters: bool,
    /// `-XX:+DumpPerfMap`
    pub perf_map: bool,
    /// `-XX:JitDumpPath`
    pub jitdump_folder: Option<PathBuf>,
    /// `-XX:+DebuggerSymbols`; by default, whether the VM starts under a debugger.
    pub debugger_symbols: Option<bool>,
    /// `-XX:+PrintAssembly`
    pub print_assembly: bool,
    /// `-XX:+DumpReplayDataOnError`
    pub record_failed_compilations: bool,
    /// `-Djdk.graal.Dump`
    pub dump_graphs: bool,
    /// `-Djdk.graal.MethodFilter`
    pub graph_dump_filter: String,
    /// `-Djdk.graal.DumpPath`
    pub graph_dump_folder: Option<PathBuf>,
}

impl Default for Flags {
    fn default() -> Flags {
        Flags {
            max_heap_size: None,
            initial_heap_size: None,
            young_size: None,
            parallel_gc_threads: None,
            idle_gc_delay: Duration::from_secs(5),
            max_ram_percentage: 25.0,
            max_metadata_size: usize::MAX,
            thread_stack_size: 1 << 20,
            max_stack_trace_depth: 1024,
            show_hidden_frames: false,
            show_carrier_frames: false,
            compact_strings: true,
            finalization: true,
            continuations: true,
            redefinition_adds_methods: false,
            log_loading_cause_for: None,
            output_to_stderr: false,
            enable_preview: false,
            verify_classes: true,
            class_unloading: true,
            verify_boot_classes: false,
            exit_on_out_of_memory: false,
            crash_on_out_of_memory: false,
            on_out_of_memory: None,
            dump_heap_on_out_of_memory: false,
            heap_dump_path: String::new(),
            restrict_contended: true,
            use_archives: true,
            archive_application: true,
            compile: true,
            optimize: true,
            tiered: true,
            compile_first: false,
            background_compilation: true,
            compile_threshold: None,
            inline: true,
            max_inline_size: None,
            on_stack_replacement: true,
            compile_commands: Vec::new(),
            deoptimize_a_lot: false,
            deoptimize_a_lot_interval: 5000,
            gc_a_lot_interval: None,
            parallel_gc_a_lot: false,
            verify_after_gc: false,
            abort_on_compilation_failure: false,
            print_compilation: false,
            print_inlining: false,
            print_escape_analysis: false,
            print_eliminate_allocations: false,
            print_eliminate_locks: false,
            print_optimize_ptr_compare: false,
            print_phases: false,
            verify_compiler: false,
            disabled_phases: Vec::new(),
            loop_unroll_limit: None,
            use_avx: 3,
            max_vector_size: None,
            print_counters: false,
            perf_map: false,
            jitdump_folder: None,
            debugger_symbols: None,
            print_assembly: false,
            record_failed_compilations: false,
            dump_graphs: false,
            graph_dump_filter: String::new(),
            graph_dump_folder: None,
        }
    }
}

static FLAGS: OnceLock<Flags> = OnceLock::new();

#[inline]
pub fn flags() -> &'static Flags {
    FLAGS.get_or_init(Flags::default)
}

impl Flags {
    /// Makes these the VM's flags. Nothing may have read them yet.
    pub fn install(self) {
        FLAGS.set(self).expect("the flags are set once, first");
    }

    /// Whether a `-XX:CompileCommand` gives this command for `method`.
    pub fn commands(&self, command: CompileCommand, method: MethodRef) -> bool {
        self.compile_commands.iter().any(|(given, pattern)| *given == command && pattern.matches(method))
    }

    /// Whether the options let `method` be compiled.
    pub fn may_compile(&self, method: MethodRef) -> bool {
        let is_restricted = self.compile_commands.iter().any(|(given, _)| *given == CompileCommand::CompileOnly);
        self.compile
            && !self.commands(CompileCommand::Exclude, method)
            && (!is_restricted || self.commands(CompileCommand::CompileOnly, method))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompileCommand {
    /// Neither compile nor inline the method.
    Exclude,
    CompileOnly,
    DontInline,
    Inline,
    /// Replace calls of an empty static method by a use of their arguments.
    Blackhole,
    /// Show how the optimizer compiles the method.
    Print,
    /// Record the compilation for `calix replay`.
    DumpReplay,
}

/// A class's internal name and a method's name, each with an optional `*` at either end, and a descriptor's start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MethodPattern {
    pub class: String,
    pub method: String,
    pub descriptor: String,
}

impl MethodPattern {
    pub fn matches(&self, method: MethodRef) -> bool {
        matches_name(&self.class, &method.holder.name.to_string())
            && matches_name(&self.method, &method.name.to_string())
            && method.descriptor.starts_with(self.descriptor.as_bytes())
    }
}

fn matches_name(pattern: &str, name: &str) -> bool {
    let text = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(text),
        (true, false) => name.ends_with(text),
        (false, true) => name.starts_with(text),
        (false, false) => name == text,
    }
}
