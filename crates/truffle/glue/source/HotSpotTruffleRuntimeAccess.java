package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.TruffleRuntime;
import com.oracle.truffle.api.TruffleRuntimeAccess;
import com.oracle.truffle.api.impl.DefaultTruffleRuntime;
import com.oracle.truffle.polyglot.PolyglotImpl;
import jdk.internal.module.Modules;

/** Stands in for the service provider of the truffle-runtime jar, whose name it must therefore have. */
public final class HotSpotTruffleRuntimeAccess implements TruffleRuntimeAccess {
    /** The classes that the glue extends are internal, and may change with any other release. */
    private static final String SUPPORTED_RELEASE = "25.0.";

    public HotSpotTruffleRuntimeAccess() {}

    @Override
    public TruffleRuntime getRuntime() {
        String version = staticValue(PolyglotImpl.class, "TRUFFLE_VERSION") instanceof String text ? text : "older";
        if (!version.startsWith(SUPPORTED_RELEASE)) {
            return new DefaultTruffleRuntime("Calix compiles languages on Truffle " + SUPPORTED_RELEASE + "x, and this is " + version + ".");
        }
        if (!optimizes()) {
            return new DefaultTruffleRuntime("The options of the VM have switched its optimizing compiler off.");
        }
        exportModuleSupport(getClass().getModule());
        connectModules();
        defineGlue(getClass());
        return CalixRuntime.create();
    }

    /** The runtime jar names types of JVMCI, which it uses as mere handles, and of Truffle's compiler interface. */
    private void connectModules() {
        Module runtime = getClass().getModule();
        ModuleLayer layer = runtime.isNamed() ? runtime.getLayer() : ModuleLayer.boot();
        Module compilerInterface = layer.findModule("org.graalvm.truffle.compiler").orElse(runtime);
        Module jvmci = Modules.loadModule("jdk.internal.vm.ci");
        open(jvmci, runtime);
        open(jvmci, compilerInterface);
        open(compilerInterface, runtime);
    }

    private static void open(Module provider, Module client) {
        if (provider != client) {
            Modules.addReads(client, provider);
            for (String name : provider.getPackages()) {
                Modules.addExports(provider, name, client);
            }
        }
    }

    /** The value of a static field that holds an object, or null if the class has no such field. */
    private static native Object staticValue(Class<?> holder, String name);

    private static native boolean optimizes();

    /** Lets the module use {@link Modules}. */
    private static native void exportModuleSupport(Module module);

    /** Defines the rest of the glue beside this class. */
    private static native void defineGlue(Class<?> neighbour);
}
