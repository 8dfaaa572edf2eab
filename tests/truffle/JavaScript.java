import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.graalvm.polyglot.Context;
import org.graalvm.polyglot.Engine;
import org.graalvm.polyglot.PolyglotException;
import org.graalvm.polyglot.Source;
import org.graalvm.polyglot.proxy.ProxyExecutable;

/** Compiled JavaScript meets what it was not compiled for. */
public class JavaScript {
    static final String WARM = "function warm(f) { let r; for (let i = 0; i < 3000; i++) r = f(i); return r; }\n";

    static final String[] SCRIPTS = {
        // A node leaves its specialization.
        """
        function add(a, b) { return a + b; }
        function twice(x) { return add(x, x); }
        [warm(twice), twice(2 ** 30), twice(0.25), twice(2n ** 70n), twice("ab"), warm(twice)].join()
        """,
        // An inlined function is redefined, between calls and under a running loop.
        """
        function step(x) { return x + 1; }
        function run(n, at) { let x = 0; for (let i = 0; i < n; i++) { if (i === at) swap(); x = step(x); } return x; }
        function swap() { step = x => x - 2; }
        [warm(() => run(20, -1)), run(500000, 400000), run(10, -1)].join()
        """,
        // Exceptions and their traces pass through inlined frames.
        """
        function inner(i) { if (i % 100 === 99) throw new RangeError("at " + i); return i; }
        function middle(i) { try { return inner(i); } finally { cleaned++; } }
        function outer(i) { try { return middle(i); } catch (e) { return e.stack; } }
        var cleaned = 0;
        warm(outer) + cleaned
        """,
        // Frames outlive their calls, and jumps cross them.
        """
        function counter(start) { let n = start; return () => ++n; }
        function* odd(n) { for (let i = 0; i < n; i++) { if (i % 2 === 0) continue; yield i; } }
        function search(n) { rows: for (const a of odd(9)) for (let b = 0; ; b++) { if (b > a) continue rows; if (a * b > n % 40) return a + b; } }
        [warm(i => { const c = counter(i); c(); return c(); }), warm(search)].join()
        """,
        // A failed guard goes back to the last effect, and repeats none.
        """
        const log = { calls: 0, last: 0 };
        function bump(x) { log.calls++; let local = x; local += 2; const p = { x, local }; log.last = p.local * 3; local *= x; return p.x + local; }
        [warm(bump), bump(2 ** 20), bump(2 ** 31 - 1), bump(0.5), bump("7"), warm(bump), log.calls, log.last].join()
        """,
        // Properties that share a place, in the same object or in another, and beyond an object's own fields.
        """
        function wide(k) { return { a: k, b: k + 0.5, c: [k], d: k + 1.5, e: k + 2.5, f: k + 3.5, g: k }; }
        function mix(p, q, r) { let sum = 0; for (let i = 0; i < 4; i++) { sum += p.a + p.f + p.c[0]; q.f += i; q.a++; r.z += 2; r.list = [sum]; } return sum + p.f + r.z; }
        function move(p) { const before = p.g; delete p.g; p.h = before + 1; p.g = p.h * 2; delete p.h; return p.g + before; }
        [warm(i => { const p = wide(i); return mix(p, i % 3 ? p : wide(1), { z: i, list: null }); }), warm(i => move(wide(i)))].join()
        """,
        // Regular expressions run on an interpreter whose iterations merge.
        """
        const words = ["abc12", "x-9", "", "aaab7", "12ab"];
        warm(i => words.map(w => (/^([a-c]+)(\\d{1,2})$/.exec(w + i % 3) || ["none"]).join("/")).join())
        """,
        "function down(n) { return down(n + 1) + 1; } try { down(0); } catch (e) { e.name; }",
    };

    public static void main(String[] args) throws InterruptedException {
        try (Engine engine = Engine.create("js")) {
            for (String script : SCRIPTS) {
                System.out.println(evaluate(engine, script));
            }
            shareCodeAmongThreads(engine);
            cancelEndlessLoop(engine);
        }
    }

    static String evaluate(Engine engine, String script) {
        try (Context context = Context.newBuilder("js").engine(engine).build()) {
            return context.eval(Source.newBuilder("js", WARM + script, "script.js").buildLiteral()).toString();
        }
    }

    static void shareCodeAmongThreads(Engine engine) throws InterruptedException {
        String script = "var total = 0; function note(i) { return total += i; } warm(note)";
        String[] results = new String[3];
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < results.length; i++) {
            int index = i;
            threads.add(Thread.ofPlatform().start(() -> results[index] = evaluate(engine, script)));
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(List.of(results));
    }

    static void cancelEndlessLoop(Engine engine) throws InterruptedException {
        Context context = Context.newBuilder("js").engine(engine).build();
        var isHot = new CountDownLatch(1);
        context.getBindings("js").putMember("tell", (ProxyExecutable) ignored -> {
            isHot.countDown();
            return null;
        });
        Thread spinner = Thread.ofPlatform().start(() -> {
            try {
                context.eval("js", WARM + "function spin(n) { for (let i = 0; i !== n; i = (i + 1) & 1023); }"
                        + "warm(() => spin(100)); tell(); spin(-1)");
            } catch (PolyglotException e) {
                System.out.println("cancelled: " + e.isCancelled());
            }
        });
        isHot.await();
        Thread.sleep(100);
        context.close(true);
        spinner.join();
    }
}
