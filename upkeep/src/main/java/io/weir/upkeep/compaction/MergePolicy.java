package io.weir.upkeep.compaction;

import io.weir.lake.inventory.KeptFile;
import io.weir.lake.manifest.Artifact;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Chooses which live files of one folder to merge. It only ever joins neighbours in time, which keeps each partition's rows in
 * order, and a file's span of time short.
 *
 * <p>While a folder is being written to, it keeps few files by merging as few generations as it can. That is the binomial
 * policy, which for a given number of files rewrites a row less often than tiers of a fixed ratio do.
 *
 * @param targetBytes the most that the files of one merge add up to
 * @param span how far apart their ingest times may be
 * @param everything whether to merge all that can be, and not only what is due
 */
public record MergePolicy(long targetBytes, Duration span, boolean everything) {
    static final int MAX_FILES = 18;
    private static final int FILES_AFTER_MERGING = 14;
    private static final int MAX_INPUTS = 500;
    /** A file of this generation is left alone until it is a day old. */
    private static final int SETTLED = 4;

    private static final Duration SETTLING = Duration.ofDays(1);
    /** A folder that got nothing for so long is taken to be complete. */
    private static final Duration QUIET = Duration.ofMinutes(10);
    /** So many files are worth a merge once the oldest of them has waited. */
    private static final int BATCH = 8;

    public static final Duration WAIT = Duration.ofSeconds(30);
    /** A large file is not rewritten for less than this share of its rows. */
    private static final int WORTHWHILE_SHARE = 8;

    private static final int LARGE_ROWS = 10_000;
    private static final int LARGE_BYTES = 1 << 20;

    /**
     * @param folder oldest first
     * @param usable false for a file that must stay as it is
     */
    public List<List<KeptFile>> plan(List<KeptFile> folder, Predicate<KeptFile> usable, Instant now) {
        List<List<KeptFile>> merges = new ArrayList<>();
        KeptFile newest = folder.get(folder.size() - 1);
        for (List<KeptFile> run :
                runs(folder, usable.and(file -> file.sha256() != null && file.bytes() < targetBytes / 2))) {
            for (List<KeptFile> stretch : stretches(run)) {
                merges.addAll(
                        planStretch(stretch, stretch.get(stretch.size() - 1).equals(newest), now));
            }
        }
        return merges;
    }

    private List<List<KeptFile>> planStretch(List<KeptFile> files, boolean growing, Instant now) {
        Instant latest =
                Collections.max(files.stream().map(KeptFile::ingestedUntil).toList());
        if (everything || isOlder(latest, SETTLING, now)) {
            return cut(files);
        }
        List<List<KeptFile>> merges = new ArrayList<>();
        Predicate<KeptFile> old = file -> file.generation() >= SETTLED && isOlder(file.ingestedUntil(), SETTLING, now);
        runs(files, old).stream().filter(run -> run.size() >= BATCH).forEach(run -> merges.addAll(cut(run)));
        if (!growing || isOlder(latest, QUIET, now)) {
            merges.addAll(below(SETTLED, files));
            return merges;
        }
        long young = files.stream().filter(file -> file.generation() < SETTLED).count();
        if (young <= MAX_FILES) {
            below(1, files).stream()
                    .filter(merge ->
                            merge.size() >= BATCH && isOlder(merge.get(0).ingestedUntil(), WAIT, now))
                    .forEach(merges::add);
            return merges;
        }
        int generation = 1;
        while (generation < SETTLED && young - saved(below(generation, files)) > FILES_AFTER_MERGING) {
            generation++;
        }
        merges.addAll(below(generation, files));
        return merges;
    }

    private static long saved(List<List<KeptFile>> merges) {
        return merges.stream().mapToLong(merge -> merge.size() - 1).sum();
    }

    private List<List<KeptFile>> below(int generation, List<KeptFile> files) {
        return runs(files, file -> file.generation() < generation).stream()
                .flatMap(run -> cut(run).stream())
                .toList();
    }

    /** Parts neighbours where one file would span too much time, and segments that do not follow one another. */
    private List<List<KeptFile>> stretches(List<KeptFile> files) {
        return split(
                files,
                (stretch, next) -> Duration.between(stretch.get(0).ingestedFrom(), next.ingestedUntil())
                                        .compareTo(span)
                                <= 0
                        && (next.kind() != Artifact.Kind.SEGMENT
                                || stretch.get(stretch.size() - 1).range().lastOffset() + 1
                                        == next.range().firstOffset()));
    }

    /** Into merges that fit the target, and are worth their cost. */
    private List<List<KeptFile>> cut(List<KeptFile> files) {
        return split(
                        files,
                        (merge, next) -> merge.size() < MAX_INPUTS
                                && merge.stream().mapToLong(KeptFile::bytes).sum() + next.bytes() <= targetBytes)
                .stream()
                .flatMap(MergePolicy::withoutDominant)
                .toList();
    }

    private static Stream<List<KeptFile>> withoutDominant(List<KeptFile> files) {
        if (files.size() < 2) {
            return Stream.of();
        }
        KeptFile largest = Collections.max(files, Comparator.comparingLong(KeptFile::rows));
        long others = files.stream().mapToLong(KeptFile::rows).sum() - largest.rows();
        return (largest.rows() >= LARGE_ROWS || largest.bytes() >= LARGE_BYTES)
                        && largest.rows() > WORTHWHILE_SHARE * others
                ? runs(files, file -> !file.equals(largest)).stream().flatMap(MergePolicy::withoutDominant)
                : Stream.of(files);
    }

    /** The unbroken runs of files that pass a test. */
    private static List<List<KeptFile>> runs(List<KeptFile> files, Predicate<KeptFile> wanted) {
        return split(files, (run, next) -> wanted.test(run.get(0)) == wanted.test(next)).stream()
                .filter(run -> wanted.test(run.get(0)))
                .toList();
    }

    private static List<List<KeptFile>> split(List<KeptFile> files, BiPredicate<List<KeptFile>, KeptFile> joins) {
        List<List<KeptFile>> pieces = new ArrayList<>();
        for (KeptFile file : files) {
            if (pieces.isEmpty() || !joins.test(pieces.get(pieces.size() - 1), file)) {
                pieces.add(new ArrayList<>());
            }
            pieces.get(pieces.size() - 1).add(file);
        }
        return pieces;
    }

    private static boolean isOlder(Instant time, Duration age, Instant now) {
        return !time.plus(age).isAfter(now);
    }
}
