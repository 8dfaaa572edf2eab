package com.oracle.truffle.runtime.hotspot;

/** What the VM does for the glue. */
final class CalixVm {
    private CalixVm() {}

    /** Tells the VM where a call target keeps its entry, and where calls go while it has none. */
    static native void connect(Class<CalixCallTarget> targetClass);

    /** Jumps to the target's compiled code, or else to its {@code callBoundary}. It has no frame of its own. */
    static native Object enter(CalixCallTarget target, Object[] arguments);

    /** Compiles on the calling thread, and tells the compilation what comes of it. Zero seconds are no limit. */
    static native void compile(CalixCompilation compilation, CalixCallTarget target, long targetId, boolean hasNextTier, int seconds);

    /** Whether the code is installed, or may still have activations. */
    static native boolean isAlive(int code);

    /** Whether a tool wants to know why code is invalidated. */
    static native boolean isWatched();

    /** Lets no activation of the code go on, and tells whether it was alive. */
    static native boolean invalidate(int code, String reason);

    static native Object[] threadLocals();

    static native void setThreadLocals(Object[] locals);

    static native boolean isPending();

    /** Also sends the thread's compiled guest code, which does not poll, back to the interpreter. */
    static native void setPending(Thread thread);

    static native void clearPending();

    /** The number by which the VM knows the one method of this name. */
    static native int methodId(Class<?> holder, String name);

    /** For each activation of one of the methods, newest first: a handle, then the index of the method. */
    static native long[] activations(int[] methods);

    /** A local that holds an object. If compiled code did without the object, this is a copy. */
    static native Object local(long activation, int slot);

    static native boolean isVirtual(long activation, int slot);

    /** Allocates the objects that the activation did without. It goes on in the interpreter, with those. */
    static native void materialize(long activation);
}
