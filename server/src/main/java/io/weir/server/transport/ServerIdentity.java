package io.weir.server.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.ChannelCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.util.CertificateUtils;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.FatalLakeException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/** The certificate and key that all front doors of a job share, in the forms that gRPC and HTTP want. */
public final class ServerIdentity {
    private final X509Certificate certificate;
    private final KeyManager[] keys;
    private final SSLContext context;

    public ServerIdentity(TlsSettings tls) throws IOException {
        try {
            X509Certificate[] chain = CertificateUtils.getX509Certificates(stream(tls.certificates()));
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("weir", CertificateUtils.getPrivateKey(stream(tls.privateKey())), new char[0], chain);
            KeyManagerFactory factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(store, new char[0]);
            certificate = chain[0];
            keys = factory.getKeyManagers();
            context = SSLContext.getInstance("TLS");
            context.init(keys, null, null);
        } catch (GeneralSecurityException e) {
            throw new FatalLakeException("cannot use the TLS certificate and key: " + FailureText.of(e));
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

    /** Doors reach each other by addresses that no certificate names, so each trusts exactly its own certificate. */
    public ChannelCredentials peers() {
        return TlsChannelCredentials.newBuilder()
                .trustManager(new SameCertificate())
                .build();
    }

    private final class SameCertificate extends X509ExtendedTrustManager {
        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            if (!chain[0].equals(certificate)) {
                throw new CertificateException("the other front door has another certificate than this one");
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
