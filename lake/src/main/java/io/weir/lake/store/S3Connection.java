package io.weir.lake.store;

import io.weir.lake.error.FailureText;
import io.weir.lake.task.Scheduler;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.retries.api.BackoffStrategy;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.NoSuchBucketException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The one place where an S3 client is set up: credentials, time-outs, retries, and how its failures are worded. */
final class S3Connection implements AutoCloseable {
    private static final int MAX_CONNECTIONS = 512;
    private static final int BACKGROUND_REQUESTS = 32;
    private static final int ATTEMPTS = 10;

    private final StoreLocation.Bucket bucket;
    private final S3Client client;
    private final Scheduler threads = Scheduler.threads("weir-s3");
    private final Semaphore background = new Semaphore(BACKGROUND_REQUESTS, true);

    S3Connection(StoreLocation.Bucket bucket) throws IOException {
        this.bucket = bucket;
        try {
            this.client = builder(bucket.settings()).build();
        } catch (SdkException e) {
            throw new IOException("cannot set up " + bucket + "; check s3.region: " + e.getMessage(), e);
        }
    }

    private static S3ClientBuilder builder(S3Settings settings) {
        BackoffStrategy backOff = BackoffStrategy.exponentialDelay(Duration.ofMillis(25), Duration.ofSeconds(1));
        S3ClientBuilder builder = S3Client.builder()
                .httpClientBuilder(Apache5HttpClient.builder()
                        .maxConnections(MAX_CONNECTIONS)
                        .connectionTimeout(Duration.ofSeconds(3))
                        .socketTimeout(Duration.ofSeconds(15))
                        .expectContinueEnabled(false))
                // It would add a round trip to a large write of the log. The S3 client and its HTTP client each send
                // it.
                .serviceConfiguration(s3 -> s3.expectContinueEnabled(false))
                .overrideConfiguration(options ->
                        options.retryStrategy(AwsRetryStrategy.standardRetryStrategy().toBuilder()
                                .maxAttempts(ATTEMPTS)
                                // It would stop all retries after a run of failures, and so restart the job for one.
                                .circuitBreakerEnabled(false)
                                .backoffStrategy(backOff)
                                // About 30 s in all, since S3 needs time to give a busy prefix more room.
                                .throttlingBackoffStrategy(BackoffStrategy.exponentialDelayHalfJitter(
                                        Duration.ofMillis(100), Duration.ofSeconds(15)))
                                .treatAsThrottling(failure -> failure instanceof S3Exception s3
                                        && (s3.statusCode() == 503 || s3.statusCode() == 429))
                                // Two conditional writes of one key met. The retry learns which has won.
                                .retryOnException(
                                        failure -> failure instanceof S3Exception s3 && s3.statusCode() == 409)
                                .build()))
                // Many S3 servers know only Content-MD5, which S3Body gives.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .addPlugin(LegacyMd5Plugin.create())
                .forcePathStyle(settings.pathStyle());
        if (settings.endpoint() != null) {
            // Such a server seldom cares for a region, and the search for one would ask the machine's metadata service.
            builder.endpointOverride(URI.create(settings.endpoint())).region(Region.US_EAST_1);
        }
        if (settings.region() != null) {
            builder.region(Region.of(settings.region()));
        }
        if (settings.accessKey() != null && settings.secretKey() != null) {
            builder.credentialsProvider(StaticCredentialsProvider.create(
                    settings.sessionToken() == null
                            ? AwsBasicCredentials.create(settings.accessKey(), settings.secretKey())
                            : AwsSessionCredentials.create(
                                    settings.accessKey(), settings.secretKey(), settings.sessionToken())));
        }
        return builder;
    }

    String bucket() {
        return bucket.name();
    }

    String key(String path) {
        if (Arrays.asList(path.split("/", -1)).contains("..")) {
            throw new IllegalArgumentException("the path " + path + " leaves the lake");
        }
        return bucket.prefix().isEmpty() ? path : bucket.prefix() + "/" + path;
    }

    /** Makes requests about a path. A missing object is a {@link NoSuchFileException}. */
    <T> T call(String path, Requests<T> requests) throws IOException {
        String where = bucket + "/" + path;
        try {
            return requests.make(client);
        } catch (NoSuchBucketException e) {
            throw new IOException("the bucket " + bucket.name() + " does not exist", e);
        } catch (S3Exception e) {
            if (e.statusCode() == 404) {
                throw new NoSuchFileException(where);
            }
            // Not the server's text or the exception, which can quote the access key.
            String code =
                    e.awsErrorDetails() == null ? null : e.awsErrorDetails().errorCode();
            throw new S3RefusalException(
                    where + ": S3 answered " + e.statusCode() + (code == null ? "" : " " + code) + advice(e),
                    e.statusCode());
        } catch (SdkException | UncheckedIOException | IllegalStateException e) {
            throw new IOException(where + ": " + FailureText.of(e), e);
        }
    }

    private String advice(S3Exception refusal) {
        Optional<String> region = Optional.ofNullable(refusal.awsErrorDetails())
                .map(AwsErrorDetails::sdkHttpResponse)
                .flatMap(response -> response.firstMatchingHeader("x-amz-bucket-region"))
                .filter(named -> !named.equals(
                        client.serviceClientConfiguration().region().id()));
        if (region.isPresent()) {
            return "; the bucket is in the region " + region.get() + ", so set s3.region to that";
        }
        return switch (refusal.statusCode()) {
            case 301 -> "; the bucket is in another region, so check s3.region";
            case 403 -> "; check the keys and their rights";
            default -> "";
        };
    }

    /** Runs work on another thread. Waits while many others are under way. */
    <T> CompletableFuture<T> inBackground(Callable<T> work) throws IOException {
        try {
            background.acquire();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while waiting for S3");
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        threads.execute(() -> {
            try {
                result.complete(work.call());
            } catch (Exception | Error e) {
                result.completeExceptionally(e);
            } finally {
                background.release();
            }
        });
        return result;
    }

    @Override
    public void close() {
        client.close();
    }

    interface Requests<T> {
        T make(S3Client client) throws IOException;
    }
}
