package io.weir.server.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.util.AdvancedTlsX509KeyManager;
import io.grpc.util.CertificateUtils;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import io.weir.lake.error.OperatorLog;
import io.weir.lake.store.Sha256;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** A front door's certificate and key, in the forms that gRPC and HTTP want. New connections get a renewed one. */
public final class ServerIdentity {
    private final TlsSettings tls;
    private final Peers peers;
    private final AdvancedTlsX509KeyManager keys = new AdvancedTlsX509KeyManager();
    private final SSLContext context;
    private volatile Pair pair;
    private List<String> seen;
    private @Nullable Pair renewed;
    private boolean announced;

    public ServerIdentity(TlsSettings tls, Peers peers) throws IOException {
        this.tls = tls;
        this.peers = peers;
        this.seen = List.of(tls.certificates(), tls.privateKey());
        try {
            pair = Pair.of(seen);
            context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {keys}, null, null);
        } catch (GeneralSecurityException e) {
            throw new FatalLakeException("cannot use the TLS certificate and key: " + FailureText.of(e));
        }
        keys.updateIdentityCredentials(pair.chain().toArray(X509Certificate[]::new), pair.key());
    }

    /** Takes up what the files hold now, once the other doors can trust it. Files that do not fit together change nothing. */
    public synchronized void renew(Announcer announcer) throws IOException {
        readFiles().filter(texts -> !texts.equals(seen)).ifPresent(this::consider);
        Pair next = renewed == null ? pair : renewed;
        if (!announced || renewed != null) {
            announcer.announce(fingerprint(next.chain().get(0)));
            keys.updateIdentityCredentials(next.chain().toArray(X509Certificate[]::new), next.key());
            pair = next;
            renewed = null;
            announced = true;
        }
    }

    private void consider(List<String> texts) {
        seen = texts;
        try {
            renewed = Pair.of(texts);
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            OperatorLog.warn("keeping the TLS certificate that is in use, since " + tls.certificateFile()
                    + " and its key cannot be used: " + FailureText.of(e));
        }
    }

    /** Nothing on a machine that lacks them. */
    private Optional<List<String>> readFiles() {
        try (InputStream certificates = Files.newInputStream(Path.of(tls.certificateFile()));
                InputStream key = Files.newInputStream(Path.of(tls.keyFile()))) {
            return Optional.of(List.of(
                    new String(certificates.readNBytes(TlsSettings.MAX_PEM_BYTES), UTF_8),
                    new String(key.readNBytes(TlsSettings.MAX_PEM_BYTES), UTF_8)));
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    private static String fingerprint(X509Certificate certificate) throws IOException {
        try {
            return HexFormat.of().formatHex(Sha256.digest().digest(certificate.getEncoded()));
        } catch (CertificateEncodingException e) {
            throw new IOException(e);
        }
    }

    private static InputStream stream(String pem) {
        return new ByteArrayInputStream(pem.getBytes(UTF_8));
    }

    public SSLContext context() {
        return context;
    }

    public ServerCredentials server() {
        return TlsServerCredentials.newBuilder().keyManager(keys).build();
    }

    /** Doors reach each other by addresses that no certificate names, so each trusts exactly its own certificate, and
     * those that the job's doors have announced in the lake. */
    public ChannelCredentials peers() {
        return TlsChannelCredentials.newBuilder()
                .trustManager(new KnownCertificate())
                .build();
    }

    /** Is asked during a handshake, on a thread that may block. */
    public interface Peers {
        boolean trust(String fingerprint) throws IOException;
    }

    /** Makes a certificate known to the other doors. */
    public interface Announcer {
        void announce(String fingerprint) throws IOException;
    }

    private record Pair(List<X509Certificate> chain, PrivateKey key) {
        /** A renewal writes two files, and may be seen between them. */
        static Pair of(List<String> texts) throws GeneralSecurityException, IOException {
            Pair pair = new Pair(
                    List.of(CertificateUtils.getX509Certificates(stream(texts.get(0)))),
                    CertificateUtils.getPrivateKey(stream(texts.get(1))));
            Signature proof =
                    Signature.getInstance(pair.key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA");
            proof.initSign(pair.key);
            byte[] signature = proof.sign();
            if (pair.chain.isEmpty()) {
                throw new CertificateException("there is no certificate");
            }
            proof.initVerify(pair.chain.get(0).getPublicKey());
            if (!proof.verify(signature)) {
                throw new CertificateException("the key is not that of the first certificate");
            }
            return pair;
        }

        @Override
        public String toString() {
            return "Pair[hidden]";
        }
    }

    private final class KnownCertificate extends X509ExtendedTrustManager {
        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            try {
                if (!chain[0].equals(pair.chain().get(0)) && !peers.trust(fingerprint(chain[0]))) {
                    throw new CertificateException("the other front door has a certificate that is not this job's");
                }
            } catch (IOException e) {
                throw new CertificateException(
                        "cannot look up the other front door's certificate: " + FailureText.of(e), e);
            }
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkServerTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkServerTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            throw new CertificateException("clients are known by their tokens");
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
                throws CertificateException {
            checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
