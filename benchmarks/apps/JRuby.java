import java.util.concurrent.Callable;
import org.jruby.embed.PathType;
import org.jruby.embed.ScriptingContainer;

/** Loads work.rb into JRuby with invokedynamic call sites, then calls Work.run once a round. */
public final class JRuby implements Callable<String> {
    private final ScriptingContainer ruby;
    private final Object work;

    public JRuby() {
        System.setProperty("jruby.cli.rubygems.enable", "false");
        ruby = new ScriptingContainer();
        ruby.runScriptlet(PathType.CLASSPATH, "work.rb");
        work = ruby.runScriptlet("Work");
    }

    @Override
    public String call() {
        return ruby.callMethod(work, "run", String.class);
    }
}
