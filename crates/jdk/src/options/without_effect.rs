//! The `-XX:` options with which start scripts tune the stock VM. They are accepted, so that the scripts work.
//!
//! `docs/compatibility.md` lists them all, which a test checks.

pub(super) const SWITCHES: &str = "
    AlwaysActAsServerClassMachine AlwaysPreTouch ClassUnloadingWithConcurrentMark CreateCoredumpOnCrash
    DebugNonSafepoints DisplayVMOutputToStderr DisplayVMOutputToStdout DontCompileHugeMethods
    ExplicitGCInvokesConcurrent G1UseAdaptiveIHOP HeapDumpOnOutOfMemoryError MaxFDLimit NeverActAsServerClassMachine
    OmitStackTraceInFastThrow OptimizeStringConcat ParallelRefProcEnabled PerfDisableSharedMem PreserveFramePointer
    PrintCommandLineFlags PrintVMOptions PrintWarnings ResizeTLAB RestrictContended SegmentedCodeCache
    ShrinkHeapInSteps StartAttachListener UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAdaptiveSizePolicy
    UseCodeCacheFlushing UseCompactObjectHeaders UseCompressedClassPointers UseCompressedOops UseCondCardMark
    UseCountedLoopSafepoints UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads UseEpsilonGC UseG1GC
    UseGCOverheadLimit UseLargePages UseNUMA UseParallelGC UsePerfData UseSerialGC UseShenandoahGC
    UseStringDeduplication UseTLAB UseThreadPriorities UseTransparentHugePages UseZGC ZGenerational ZUncommit
    EliminateAutoBox EnableX86ECoreOpts UseFastJNIAccessors UseFMA VerifyMethodHandles";

pub(super) const VALUES: &str = "
    AOTCache AOTMode AdaptiveSizePolicyWeight ArchiveClassesAtExit CICompilerCount
    CompileThresholdScaling CompressedClassSpaceSize ConcGCThreads FreqInlineSize G1HeapRegionSize G1HeapWastePercent
    G1MaxNewSizePercent G1MixedGCCountTarget G1MixedGCLiveThresholdPercent G1NewSizePercent G1PeriodicGCInterval
    G1RSetUpdatingPauseTimePercent G1ReservePercent GCHeapFreeLimit GCPauseIntervalMillis GCTimeLimit GCTimeRatio
    GuaranteedSafepointInterval HeapDumpPath InitialCodeCacheSize InitialRAMPercentage InitiatingHeapOccupancyPercent
    InlineSmallCode LargePageSizeInBytes LoopStripMiningIter MaxGCPauseMillis MaxHeapFreeRatio MaxInlineLevel
    MaxMetaspaceFreeRatio MaxMetaspaceSize MaxNewSize MaxNodeLimit MaxTenuringThreshold MetaspaceSize MinHeapFreeRatio
    MinHeapSize MinMetaspaceFreeRatio MinRAMPercentage NativeMemoryTracking NewRatio NewSize NonNMethodCodeHeapSize
    NonProfiledCodeHeapSize ObjectAlignmentInBytes OnError ParallelGCThreads PrintAssemblyOptions ProfiledCodeHeapSize
    ReservedCodeCacheSize SharedArchiveFile ShenandoahGCHeuristics ShenandoahGCMode SoftMaxHeapSize
    SoftRefLRUPolicyMSPerMB StringTableSize SurvivorRatio TLABSize TargetSurvivorRatio ThreadPriorityPolicy
    TrimNativeHeapInterval TypeProfileWidth ZAllocationSpikeTolerance ZCollectionInterval ZUncommitDelay
    DisableIntrinsic FastAllocateSizeLimit LockingMode ScavengeRootsInCode Tier3CompileThreshold Tier4CompileThreshold
    UseBootstrapCallInfo";

pub(super) fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|known| known == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_each() {
        let manual = include_str!("../../../../docs/compatibility.md");
        let names = [SWITCHES, VALUES].into_iter().flat_map(str::split_ascii_whitespace);
        assert_eq!(names.filter(|name| !manual.contains(&format!("`{name}`"))).collect::<Vec<_>>(), [""; 0]);
    }
}
