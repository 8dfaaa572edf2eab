//! The `-XX:` options with which start scripts tune the stock VM. They are accepted, so that the scripts work.
//!
//! `docs/compatibility.md` lists them all, which a test checks.

pub(super) const SWITCHES: &str = "
    AlwaysActAsServerClassMachine AlwaysPreTouch C1ProfileCalls ClassUnloadingWithConcurrentMark CreateCoredumpOnCrash
    DebugNonSafepoints DontCompileHugeMethods EliminateAutoBox
    EnableX86ECoreOpts ExplicitGCInvokesConcurrent G1PeriodicGCInvokesConcurrent G1UseAdaptiveIHOP LogVMOutput
    MaxFDLimit NeverActAsServerClassMachine OmitStackTraceInFastThrow OptimizeStringConcat ParallelRefProcEnabled
    PreserveFramePointer PrintCommandLineFlags PrintNMTStatistics PrintVMOptions PrintWarnings
    ResizeTLAB SegmentedCodeCache ShrinkHeapInSteps StartAttachListener TrustFinalNonStaticFields
    UnlockDiagnosticVMOptions UnlockExperimentalVMOptions UseAES UseAESCTRIntrinsics UseAESIntrinsics
    UseAdaptiveSizePolicy UseCodeCacheFlushing UseCompactObjectHeaders UseCompressedClassPointers UseCompressedOops
    UseCondCardMark UseCountedLoopSafepoints UseDynamicNumberOfCompilerThreads UseDynamicNumberOfGCThreads
    UseEpsilonGC UseFMA UseFastJNIAccessors UseG1GC UseGCOverheadLimit UseLargePages UseLoopPredicate UseNUMA
    UseParallelGC UseShenandoahGC UseStringDeduplication UseTLAB UseThreadPriorities
    UseTransparentHugePages UseZGC VerifyMethodHandles ZGenerational ZProactive ZUncommit";

pub(super) const VALUES: &str = "
    AOTCache AOTMode AdaptiveSizePolicyWeight ArchiveClassesAtExit CICompilerCount CompileThresholdScaling
    CompressedClassSpaceSize ConcGCThreads DisableIntrinsic FastAllocateSizeLimit FreqInlineSize
    G1ConcRefinementThreads G1HeapRegionSize G1HeapWastePercent G1MaxNewSizePercent G1MixedGCCountTarget
    G1MixedGCLiveThresholdPercent G1NewSizePercent G1OldCSetRegionThresholdPercent G1PeriodicGCInterval
    G1PeriodicGCSystemLoadThreshold G1RSetUpdatingPauseTimePercent G1ReservePercent GCHeapFreeLimit
    GCPauseIntervalMillis GCTimeLimit GCTimeRatio GuaranteedSafepointInterval InitialCodeCacheSize
    InitialRAMPercentage InitialSurvivorRatio InitialTenuringThreshold InitiatingHeapOccupancyPercent InlineSmallCode
    LargePageSizeInBytes LockingMode LogFile LoopStripMiningIter MaxGCPauseMillis MaxHeapFreeRatio MaxInlineLevel
    MaxMetaspaceFreeRatio MaxNewSize MaxNodeLimit MaxRecursiveInlineLevel MaxTenuringThreshold
    MaxTrivialSize MetaspaceSize MinHeapFreeRatio MinHeapSize MinMetaspaceFreeRatio MinRAMPercentage MinTLABSize
    NativeMemoryTracking NewRatio NewSize NodeLimitFudgeFactor NonNMethodCodeHeapSize NonProfiledCodeHeapSize
    ObjectAlignmentInBytes OnError PerBytecodeRecompilationCutoff PerMethodRecompilationCutoff
    PretenureSizeThreshold PrintAssemblyOptions ProfiledCodeHeapSize ReplayDataFile ReservedCodeCacheSize
    ScavengeRootsInCode SharedArchiveFile SharedClassListFile ShenandoahGCHeuristics ShenandoahGCMode
    ShenandoahUncommitDelay SoftMaxHeapSize SoftRefLRUPolicyMSPerMB StringDeduplicationAgeThreshold StringTableSize
    SurvivorRatio SymbolTableSize TLABSize TargetSurvivorRatio ThreadPriorityPolicy Tier3CompileThreshold
    Tier3InvocationThreshold Tier4CompileThreshold Tier4InvocationThreshold TrimNativeHeapInterval TypeProfileLevel
    TypeProfileWidth UseBootstrapCallInfo ZAllocationSpikeTolerance ZCollectionInterval ZFragmentationLimit
    ZUncommitDelay";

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
