package com.oracle.truffle.runtime.hotspot;

import com.oracle.truffle.api.Assumption;
import com.oracle.truffle.api.nodes.Node;
import com.oracle.truffle.api.nodes.RootNode;
import com.oracle.truffle.api.source.SourceSection;
import com.oracle.truffle.runtime.BaseOSRRootNode;
import java.util.Locale;

/** What the VM's reports say of guest code. A language that fails to describe itself must not fail a compilation. */
final class CalixDescriptions {
    /** A minified script is one line. */
    private static final int MAX_LINE = 200;

    private CalixDescriptions() {}

    /** Its name, its source's name and its line. The last two may be null. */
    static String[] ofFunction(CalixCallTarget target) {
        Node start = target.getRootNode();
        String name = nameOf(target.getRootNode());
        if (start instanceof BaseOSRRootNode) {
            // Its one child is the loop, which stays in the tree of its function.
            for (Node loop : start.getChildren()) {
                start = loop;
                name = loop.getRootNode() == null ? name : "a loop of " + nameOf(loop.getRootNode());
            }
        }
        String[] place = placeOf(start);
        return new String[] {name, place[0], place[1]};
    }

    /** Its class, its function, its source's name, its line and the text of that. Null for anything but an adopted node. */
    static String[] ofNode(Object object) {
        if (!(object instanceof Node node) || node.getRootNode() == null) {
            return null;
        }
        String[] place = placeOf(node);
        String type = node.getClass().getName();
        return new String[] {type.substring(type.lastIndexOf('.') + 1), nameOf(node.getRootNode()), place[0], place[1], place[2]};
    }

    static String ofCall(CalixInlining.Call call) {
        String name = "`" + nameOf(call.target.getRootNode()) + "`";
        if (call.refusal != null) {
            return name + " not inlined: " + call.refusal;
        }
        String times = String.format(Locale.ROOT, call.frequency < 10 ? "%.2f" : "%.0f", call.frequency);
        return "inlined " + name + ", which is called " + times + " times for each entry";
    }

    static String ofInvalidation(Object source, CharSequence reason) {
        if (!CalixVm.isWatched()) {
            return String.valueOf(reason);
        }
        String name = source instanceof Assumption assumption ? assumption.getName() : null;
        // Truffle puts the name of the assumption before the message.
        String message = String.valueOf(reason);
        message = name != null && message.startsWith(name) ? message.substring(name.length()).strip() : message;
        String what;
        if (name == null || name.isEmpty()) {
            what = "an assumption was invalidated";
        } else if (name.startsWith("validRootAssumption") || name.startsWith("nodeRewritingAssumption")) {
            what = "a node was replaced, or its function invalidated";
        } else {
            what = "the assumption `" + name + "` was invalidated";
        }
        return what + (message.isEmpty() ? "" : " (" + message + ")") + culprit();
    }

    /** The innermost method of the calling thread that is neither Truffle's own nor the JDK's. */
    private static String culprit() {
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            String type = frame.getClassName();
            if (!type.startsWith("com.oracle.truffle.runtime.") && !type.startsWith("com.oracle.truffle.api.") && !type.startsWith("java.")) {
                String method = type.substring(type.lastIndexOf('.') + 1) + "." + frame.getMethodName();
                return ", by `" + method + "` (" + frame.getFileName() + ":" + frame.getLineNumber() + ")";
            }
        }
        return "";
    }

    private static String nameOf(RootNode root) {
        try {
            String name = root.getName();
            if (name != null && !name.isEmpty()) {
                return name;
            }
            boolean describesItself = root.getClass().getMethod("toString").getDeclaringClass() != Node.class;
            return describesItself ? String.valueOf(root.toString()) : root.getClass().getSimpleName();
        } catch (RuntimeException | NoSuchMethodException e) {
            return root.getClass().getSimpleName();
        }
    }

    private static String[] placeOf(Node node) {
        try {
            SourceSection section = node.getEncapsulatingSourceSection();
            if (section != null && section.isAvailable() && section.hasLines()) {
                int line = section.getStartLine();
                CharSequence text = section.getSource().hasCharacters() ? section.getSource().getCharacters(line) : "";
                String shown = text.subSequence(0, Math.min(text.length(), MAX_LINE)).toString();
                return new String[] {section.getSource().getName(), Integer.toString(line), shown};
            }
        } catch (RuntimeException e) {
            // The node has no place, then.
        }
        return new String[3];
    }
}
