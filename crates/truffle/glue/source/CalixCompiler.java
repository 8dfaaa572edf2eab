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

    @Override
    public void doCompile(TruffleCompilationTask task, TruffleCompilable compilable, TruffleCompilerListener listener) {
        new CalixCompilation(task, (CalixCallTarget) compilable).complete(listener);
    }

    @Override
    public TruffleCompilerOptionDescriptor[] listCompilerOptions() {
        var type = TruffleCompilerOptionDescriptor.Type.EXPERT;
        String help = "Inline guest functions into their callers (default: true).";
        return new TruffleCompilerOptionDescriptor[] {new TruffleCompilerOptionDescriptor(INLINING, type, false, help, "")};
    }

    /** The options that tune Graal are accepted, so that command lines need no change. */
    @Override
    public boolean compilerOptionExists(String key) {
        return key.startsWith("compiler.");
    }

    @Override
    public String validateCompilerOption(String key, String value) {
        boolean isValid = !key.equals(INLINING) || value.equals("true") || value.equals("false");
        return isValid ? null : INLINING + " must be true or false.";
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
