package io.weir.lake.decision;

/**
 * How far retention has come with one kind of file, so that it never reads the manifests behind it again.
 *
 * @param through the files of the offsets that this commit and earlier ones added are retired
 * @param backfills that holds for the backfilled files of the commits up to this one
 */
public record RetentionProgress(long through, long backfills) {
    public static final RetentionProgress NOTHING = new RetentionProgress(0, 0);
}
