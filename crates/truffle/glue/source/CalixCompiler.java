package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.compiler.TruffleCompilable;
import com.oracle.truffle.compiler.TruffleCompilationSupport;
import com.oracle.truffle.compiler.TruffleCompilationTask;
import com.oracle.truffle.compiler.TruffleCompiler;
import com.oracle.truffle.compiler.TruffleCompilerListener;
import com.oracle.truffle.compiler.TruffleCompilerOptionDescriptor;
import com.oracle.truffle.compiler.TruffleCompilerRuntime;

/** The compiler as the runtime jar sees it. It has no state: each compilation is a {@link CalixCompilation}. */
final class CalixCompiler implements TruffleCompiler, TruffleCompilationSupport {
    static final String INLINING = "compiler.Inlining";
    static final String TIMEOUT = "compiler.CompilationTimeout";
    static final String DEFAULT_TIMEOUT = "10";

    @Override
    public void doCompile(TruffleCompilationTask task, TruffleCompilable compilable, TruffleCompilerListener listener) {
        new CalixCompilation(task, (CalixCallTarget) compilable).complete(listener);
    }

    @Override
    public TruffleCompilerOptionDescriptor[] listCompilerOptions() {
        return new TruffleCompilerOptionDescriptor[] {
            option(INLINING, "Inline guest functions into their callers (default: true)."),
            option(TIMEOUT, "Seconds of processor time for a partial evaluation, or 0 for no limit (default: " + DEFAULT_TIMEOUT + ")."),
        };
    }

    private static TruffleCompilerOptionDescriptor option(String name, String help) {
        return new TruffleCompilerOptionDescriptor(name, TruffleCompilerOptionDescriptor.Type.EXPERT, false, help, "");
    }

    /** The options that tune Graal are accepted, so that command lines need no change. */
    @Override
    public boolean compilerOptionExists(String key) {
        return key.startsWith("compiler.");
    }

    @Override
    public String validateCompilerOption(String key, String value) {
        return switch (key) {
            case INLINING -> value.matches("true|false") ? null : INLINING + " must be true or false.";
            case TIMEOUT -> value.matches("[0-9]{1,9}") ? null : TIMEOUT + " must be a whole number of seconds.";
            default -> null;
        };
    }

    @Override
    public String getCompilerConfigurationName(TruffleCompilerRuntime runtime) {
        return "Calix";
    }

    @Override
    public TruffleCompiler createCompiler(TruffleCompilerRuntime runtime) {
        return this;
    }

    @Override
    public void registerRuntime(TruffleCompilerRuntime runtime) {}

    @Override
    public void initialize(TruffleCompilable compilable, boolean isFirst) {}

    @Override
    public void shutdown() {}
}
