package io.weir.lake.segment;

import io.weir.lake.manifest.Artifact;

/** A finished file that no reader can find yet, and the artifact it becomes when a commit moves it into place. */
public record StagedFile(String stagedPath, Artifact artifact) {}
