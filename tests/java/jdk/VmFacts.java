// vm: -Xmx64m -XX:ActiveProcessorCount=5 -XX:MaxDirectMemorySize=1m -ea -da:VmFacts$Quiet -Dfact=a=b
// modes: default collect
// What the options and the management beans tell a program about its VM.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.nio.file.*;
import java.time.Instant;
import java.util.concurrent.locks.ReentrantLock;

public class VmFacts {
    static class Quiet {}

    static void options() {
        System.out.println(Runtime.getRuntime().availableProcessors() + " " + System.getProperty("fact"));
        System.out.println(VmFacts.class.desiredAssertionStatus() + " " + Quiet.class.desiredAssertionStatus() + " "
            + String.class.desiredAssertionStatus());
        ClassLoader.getSystemClassLoader().setPackageAssertionStatus("other", false);
        System.out.println(VmFacts.class.desiredAssertionStatus() + " " + Quiet.class.desiredAssertionStatus());
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Dfact=a=b"));
        System.out.println(Math.abs(Instant.now().toEpochMilli() - System.currentTimeMillis()) < 60_000);
        try {
            ByteBuffer.allocateDirect(2 << 20);
        } catch (OutOfMemoryError error) {
            System.out.println(error.getMessage());
        }
    }

    static void threads(HotSpotDiagnosticMXBean diagnostics) throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        Object monitor = new StringBuilder(), awaited = new int[0];
        ReentrantLock lock = new ReentrantLock();
        Thread waiter = Thread.ofPlatform().daemon().name("waiter").start(() -> {
            lock.lock();
            synchronized (monitor) {
                synchronized (awaited) {
                    try { awaited.wait(); } catch (InterruptedException end) { lock.unlock(); }
                }
            }
        });
        while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
        ThreadInfo info = threads.getThreadInfo(new long[] {waiter.threadId()}, true, true)[0];
        System.out.println(info.getLockInfo().getClassName() + " " + info.getLockOwnerName() + " " + info.getWaitedCount()
            + " " + info.getLockedSynchronizers()[0].getClassName() + " " + info.getStackTrace()[1]);
        for (MonitorInfo held : info.getLockedMonitors()) System.out.println(held.getClassName() + " " + held.getLockedStackFrame());
        System.out.println(threads.getThreadInfo(waiter.threadId()).getStackTrace().length + " " + threads.getThreadInfo(1L << 40)
            + " " + (threads.getThreadCpuTime(waiter.threadId()) > 0) + " " + threads.getThreadCpuTime(1L << 40));

        long before = threads.getCurrentThreadAllocatedBytes();
        byte[] bytes = new byte[1 << 20];
        System.out.println(threads.getCurrentThreadAllocatedBytes() - before >= bytes.length);

        Path dump = Files.createTempDirectory("threads").resolve("dump");
        diagnostics.dumpThreads(dump.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        System.out.println(Files.readString(dump).contains("- locked <java.lang.StringBuilder@"));
        Files.delete(dump);
        Files.delete(dump.getParent());
    }

    public static void main(String[] args) throws Exception {
        options();
        var diagnostics = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : new String[] {"UseCompressedOops", "ObjectAlignmentInBytes", "MaxHeapSize", "NoSuchOption"}) {
            try {
                System.out.println(diagnostics.getVMOption(name).getValue());
            } catch (IllegalArgumentException unknown) {
                System.out.println(unknown.getMessage());
            }
        }
        threads(diagnostics);
    }
}
