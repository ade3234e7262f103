package io.weir.tests.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyStore;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate for 127.0.0.1, made by the JDK's keytool. */
public record Certificate(Path certificate, Path key, SSLContext trusting) {
    public static Certificate create(Path folder) throws Exception {
        Path file = folder.resolve("server.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        Cli.run(new ProcessBuilder(
                        keytool,
                        "-genkeypair",
                        "-alias",
                        "weir",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=weir",
                        "-ext",
                        "san=ip:127.0.0.1",
                        "-keystore",
                        file.toString(),
                        "-storepass",
                        "changeit"))
                .success();
        KeyStore store = KeyStore.getInstance(file.toFile(), "changeit".toCharArray());
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return new Certificate(
                pem(
                        folder.resolve("server.pem"),
                        "CERTIFICATE",
                        store.getCertificate("weir").getEncoded()),
                pem(
                        folder.resolve("server.key"),
                        "PRIVATE KEY",
                        store.getKey("weir", "changeit".toCharArray()).getEncoded()),
                context);
    }

    private static Path pem(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }

    /** Puts its files in the place of any others, as a renewal does. */
    public Certificate copyTo(Path folder) throws IOException {
        Files.createDirectories(folder);
        return new Certificate(
                Files.copy(certificate, folder.resolve("server.pem"), StandardCopyOption.REPLACE_EXISTING),
                Files.copy(key, folder.resolve("server.key"), StandardCopyOption.REPLACE_EXISTING),
                trusting);
    }

    /** The configuration's line. */
    public String yaml() {
        return "tls: {certificate: \"" + certificate + "\", key: \"" + key + "\"}\n";
    }
}
