import static clojure.java.api.Clojure.var;

import clojure.lang.IFn;
import java.util.concurrent.Callable;

/** Has Clojure compile work.clj, then calls its run function once a round. */
public final class Clojure implements Callable<String> {
    private final IFn run;

    public Clojure() {
        var("clojure.core", "load").invoke("/work");
        run = var("work", "run");
    }

    @Override
    public String call() {
        return (String) run.invoke();
    }
}
