// javac: --add-modules jdk.internal.jvmstat --add-exports jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED
// vm: --add-modules jdk.internal.jvmstat --add-exports jdk.internal.jvmstat/sun.jvmstat.monitor=ALL-UNNAMED -Dshown=a
// modes: default interpreter
// What jps reads of a VM.
import sun.jvmstat.monitor.*;

public class Listing {
    public static void main(String[] args) throws Exception {
        int self = (int) ProcessHandle.current().pid();
        MonitoredHost host = MonitoredHost.getMonitoredHost((String) null);
        MonitoredVm vm = host.getMonitoredVm(new VmIdentifier("//" + self), 0);
        System.out.println(host.activeVms().contains(self) + " " + MonitoredVmUtil.mainClass(vm, true));
        System.out.println(MonitoredVmUtil.isAttachable(vm) + " " + MonitoredVmUtil.jvmArgs(vm).contains("-Dshown="));
        host.detach(vm);
    }
}
