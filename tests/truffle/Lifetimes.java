import com.oracle.truffle.api.CallTarget;
import com.oracle.truffle.api.CompilerDirectives.TruffleBoundary;
import com.oracle.truffle.api.frame.VirtualFrame;
import com.oracle.truffle.api.nodes.RootNode;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** Compiled code keeps its function alive while it runs, and no longer. */
public class Lifetimes {
    static final class Script extends RootNode {
        private final int[] calls = {0};

        Script() {
            super(null);
        }

        @Override
        public Object execute(VirtualFrame frame) {
            if ((boolean) frame.getArguments()[0]) {
                collect();
            }
            return ++calls[0];
        }

        @TruffleBoundary
        static void collect() {
            System.gc();
        }
    }

    static CallTarget warmed(List<WeakReference<Script>> scripts) {
        Script script = new Script();
        scripts.add(new WeakReference<>(script));
        for (int i = 0; i < 1000; i++) {
            script.getCallTarget().call(false);
        }
        return script.getCallTarget();
    }

    public static void main(String[] args) {
        List<WeakReference<Script>> scripts = new ArrayList<>();
        long sum = 0;
        // So many that the code of the first is freed, and its place taken.
        for (int i = 0; i < 200; i++) {
            sum += (int) warmed(scripts).call(i % 20 == 0);
        }
        System.gc();
        // Truffle's own threads may still hold the last few.
        long alive = scripts.stream().limit(190).filter(script -> script.get() != null).count();
        System.out.println(sum + " calls, " + alive + " scripts alive");
    }
}
