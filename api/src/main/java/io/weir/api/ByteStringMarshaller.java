package io.weir.api;

import com.google.protobuf.ByteString;
import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Hands gRPC requests that are protobuf already. */
final class ByteStringMarshaller implements MethodDescriptor.Marshaller<ByteString> {
    @Override
    public InputStream stream(ByteString request) {
        return new Request(request);
    }

    @Override
    public ByteString parse(InputStream in) {
        try {
            return ByteString.readFrom(in);
        } catch (IOException e) {
            throw Status.INTERNAL.withCause(e).asRuntimeException();
        }
    }

    /** With these two interfaces, gRPC copies it once, into buffers of the right size. */
    private static final class Request extends FilterInputStream implements KnownLength, Drainable {
        private final ByteString bytes;

        Request(ByteString bytes) {
            super(bytes.newInput());
            this.bytes = bytes;
        }

        @Override
        public int drainTo(OutputStream out) throws IOException {
            int left = available();
            bytes.substring(bytes.size() - left).writeTo(out);
            skipNBytes(left);
            return left;
        }
    }
}
