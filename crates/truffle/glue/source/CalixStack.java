package com.oracle.truffle.runtime.hotspot;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.IdentityHashMap;
import java.util.Map;
import jdk.vm.ci.code.stack.InspectedFrame;
import jdk.vm.ci.code.stack.InspectedFrameVisitor;
import jdk.vm.ci.code.stack.StackIntrospection;
import jdk.vm.ci.meta.MetaAccessProvider;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Guest stack walks, which read the locals of a few methods of the runtime jar. */
final class CalixStack implements StackIntrospection {
    private final Map<ResolvedJavaMethod, Integer> ids = new IdentityHashMap<>();

    /** Makes the objects by which the runtime jar names those methods. It only ever hands them back. */
    MetaAccessProvider methodHandles() {
        return opaque(MetaAccessProvider.class, (provider, lookup, arguments) -> {
            ResolvedJavaMethod handle = opaque(ResolvedJavaMethod.class, (self, asked, ignored) -> {
                throw new UnsupportedOperationException(asked.getName());
            });
            Method method = (Method) arguments[0];
            ids.put(handle, CalixVm.methodId(method.getDeclaringClass(), method.getName()));
            return handle;
        });
    }

    private static <T> T opaque(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(CalixStack.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    /** The runtime jar asks for the same methods from first to last, and skips no frame. */
    @Override
    public <T> T iterateFrames(ResolvedJavaMethod[] first, ResolvedJavaMethod[] wanted, int skip, InspectedFrameVisitor<T> visitor) {
        int[] methods = new int[wanted.length];
        for (int index = 0; index < wanted.length; index++) {
            methods[index] = ids.get(wanted[index]);
        }
        long[] found = CalixVm.activations(methods);
        for (int index = 2 * skip; index < found.length; index += 2) {
            T result = visitor.visitFrame(new Activation(found[index], wanted[(int) found[index + 1]]));
            if (result != null) {
                return result;
            }
        }
        return null;
    }

    private record Activation(long handle, ResolvedJavaMethod method) implements InspectedFrame {
        @Override
        public Object getLocal(int slot) {
            return CalixVm.local(handle, slot);
        }

        @Override
        public boolean isVirtual(int slot) {
            return CalixVm.isVirtual(handle, slot);
        }

        @Override
        public boolean hasVirtualObjects() {
            throw new UnsupportedOperationException("ask about one local");
        }

        @Override
        public void materializeVirtualObjects(boolean invalidateCode) {
            CalixVm.materialize(handle);
        }

        @Override
        public int getBytecodeIndex() {
            throw new UnsupportedOperationException("guest stack walks read only locals");
        }

        @Override
        public ResolvedJavaMethod getMethod() {
            return method;
        }

        @Override
        public boolean isMethod(ResolvedJavaMethod other) {
            return method == other;
        }
    }
}
