import java.io.*;
import java.util.concurrent.Callable;
import org.mozilla.javascript.Context;
import org.mozilla.javascript.Function;
import org.mozilla.javascript.Scriptable;

/** Has Rhino compile work.js to bytecode, then calls its run function once a round. */
public final class Rhino implements Callable<String> {
    private final Context context = Context.enter();
    private final Scriptable scope = context.initStandardObjects();

    public Rhino() throws IOException {
        try (Reader script = new InputStreamReader(Rhino.class.getResourceAsStream("work.js"))) {
            context.evaluateReader(scope, script, "work.js", 1, null);
        }
    }

    @Override
    public String call() {
        return Context.toString(((Function) scope.get("run", scope)).call(context, scope, scope, new Object[0]));
    }
}
