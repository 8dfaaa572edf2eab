// vm: -Xmx128m -XX:+UseSerialGC -XX:MaxDirectMemorySize=1m
// modes: default collect
// What monitoring libraries ask for: reports of collections, thresholds, contention, totals, and missing tools.
import com.sun.management.*;
import java.lang.management.*;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class Watchers {
    static Object kept;

    static class Step extends jdk.jfr.Event {}

    static BlockingQueue<Notification> listen(List<?> beans) {
        BlockingQueue<Notification> heard = new LinkedBlockingQueue<>();
        for (Object bean : beans) ((NotificationEmitter) bean).addNotificationListener((it, _) -> heard.add(it), null, null);
        return heard;
    }

    static long used(Map<String, MemoryUsage> pools) {
        return pools.values().stream().mapToLong(MemoryUsage::getUsed).sum();
    }

    static void collections() throws Exception {
        var collectors = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class);
        BlockingQueue<Notification> heard = listen(collectors);
        kept = new byte[20 << 20];
        kept = null;
        System.gc();
        GarbageCollectionNotificationInfo report;
        do report = GarbageCollectionNotificationInfo.from((CompositeData) heard.take().getUserData());
        while (!report.getGcCause().equals("System.gc()"));
        GcInfo info = report.getGcInfo();
        String name = report.getGcName();
        System.out.println(report.getGcAction() + ", ordered " + (info.getStartTime() <= info.getEndTime()) + ", kept "
            + collectors.stream().anyMatch(it -> it.getName().equals(name) && it.getLastGcInfo().getId() >= info.getId())
            + ", threads " + ((Integer) info.get("GcThreadCount") > 0)
            + ", freed " + (used(info.getMemoryUsageBeforeGc()) >= used(info.getMemoryUsageAfterGc()) - (1 << 20)));
    }

    static void pools() throws Exception {
        List<MemoryPoolMXBean> pools = ManagementFactory.getMemoryPoolMXBeans();
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        System.out.println("metaspace " + pools.stream().anyMatch(it -> it.getName().equals("Metaspace") && it.getUsage().getUsed() > 0)
            + ", outside the heap " + (memory.getNonHeapMemoryUsage().getUsed() > 0)
            + ", eden " + pools.stream().anyMatch(it -> it.getName().endsWith("Eden Space") && !it.isUsageThresholdSupported())
            + ", managed " + pools.stream().allMatch(it -> it.getMemoryManagerNames().length > 0)
            + ", peak " + (pools.stream().mapToLong(it -> it.getPeakUsage().getUsed()).sum() > 20 << 20));

        MemoryPoolMXBean old = pools.stream().filter(it -> it.getType() == MemoryType.HEAP && it.isUsageThresholdSupported()).findAny().get();
        BlockingQueue<Notification> heard = listen(List.of(memory));
        old.setUsageThreshold(30 << 20);
        old.setCollectionUsageThreshold(30 << 20);
        System.out.println("exceeded " + old.isUsageThresholdExceeded() + " " + old.isCollectionUsageThresholdExceeded());
        kept = new byte[31 << 20];
        System.gc();
        Set<String> types = new TreeSet<>();
        while (types.size() < 2) types.add(heard.take().getType());
        System.out.println(types + " " + old.isUsageThresholdExceeded() + " " + old.isCollectionUsageThresholdExceeded());
        kept = null;
    }

    static void threads() throws Exception {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getTotalThreadAllocatedBytes();
        Thread.ofPlatform().start(() -> kept = new byte[9 << 20]).join();
        System.out.println("an ended thread counts " + (threads.getTotalThreadAllocatedBytes() - before > 9 << 20));

        System.out.println("untimed " + threads.getThreadInfo(Thread.currentThread().threadId()).getWaitedTime());
        threads.setThreadContentionMonitoringEnabled(true);
        synchronized (Watchers.class) {
            Thread blocked = Thread.ofPlatform().start(() -> { synchronized (Watchers.class) { kept = null; } });
            while (blocked.getState() != Thread.State.BLOCKED) Thread.yield();
            Thread.sleep(30);
            System.out.println("blocked " + (threads.getThreadInfo(blocked.threadId()).getBlockedTime() >= 20)
                + ", waited " + (threads.getThreadInfo(Thread.currentThread().threadId()).getWaitedTime() >= 20));
        }
    }

    public static void main(String[] args) throws Exception {
        collections();
        pools();
        threads();
        try {
            ByteBuffer.allocateDirect(2 << 20);
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage().endsWith("limit: 1048576)"));
        }

        // Libraries emit events whether or not there is a recorder.
        Step step = new Step();
        step.begin();
        step.commit();
        System.out.println("recording " + step.isEnabled() + " " + jdk.jfr.FlightRecorder.isInitialized());

        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!attribute.getName().matches(".*Threshold.*|BootClassPath")) System.out.println(attribute.getName() + " " + e);
                }
            }
        }
    }
}
