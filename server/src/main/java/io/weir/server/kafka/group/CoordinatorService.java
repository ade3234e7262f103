package io.weir.server.kafka.group;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.protobuf.UnsafeByteOperations;
import io.grpc.StatusException;
import io.grpc.stub.StreamObserver;
import io.weir.api.relay.AlterOffsetsRequest;
import io.weir.api.relay.AlterOffsetsResponse;
import io.weir.api.relay.CoordinateRequest;
import io.weir.api.relay.CoordinateResponse;
import io.weir.api.relay.CoordinatorServiceGrpc;
import io.weir.lake.Lake;
import io.weir.lake.error.FailureText;
import io.weir.lake.error.Fault;
import io.weir.lake.error.OperatorLog;
import io.weir.server.auth.AdmissionInterceptor;
import io.weir.server.auth.Authenticator;
import io.weir.server.auth.Right;
import io.weir.server.kafka.protocol.KafkaRequest;
import io.weir.server.kafka.protocol.RelayAnswers;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.MessageUtil;

/** Takes the requests about groups that doors pass to the coordinator. Its calls may block. */
public final class CoordinatorService extends CoordinatorServiceGrpc.CoordinatorServiceImplBase
        implements AutoCloseable {
    private final GroupCoordinator coordinator;
    private final MembershipApi membership;
    private final OffsetsApi offsets;

    public CoordinatorService(Lake lake) {
        this.coordinator = new GroupCoordinator(lake);
        this.membership = new MembershipApi(coordinator);
        this.offsets = new OffsetsApi(coordinator);
    }

    @Override
    public void coordinate(CoordinateRequest relayed, StreamObserver<CoordinateResponse> responses) {
        RelayAnswers.send(responses, () -> {
            KafkaRequest request = KafkaRequest.parse(relayed.getRequest().toByteArray());
            CompletableFuture<? extends ApiMessage> response;
            try {
                response = start(request, relayed.getClientHost(), AdmissionInterceptor.caller());
            } catch (ApiException e) {
                response = completedFuture(request.failing(Errors.forException(e)));
            } catch (IOException e) {
                OperatorLog.warn("cannot read a Kafka group: " + FailureText.of(e)
                        + (Fault.isDamage(e) ? "; run weir repair" : ""));
                return failedFuture(e);
            }
            responses.onNext(CoordinateResponse.getDefaultInstance());
            return response.thenApply(answer -> CoordinateResponse.newBuilder()
                    .setResponse(
                            UnsafeByteOperations.unsafeWrap(MessageUtil.toByteBufferAccessor(answer, request.version())
                                    .buffer()))
                    .build());
        });
    }

    private CompletableFuture<? extends ApiMessage> start(
            KafkaRequest request, String clientHost, Authenticator.Caller caller) throws IOException {
        if (!GroupRights.mayReadAny(caller)) {
            throw Errors.GROUP_AUTHORIZATION_FAILED.exception();
        }
        return switch (request.api()) {
            case JOIN_GROUP -> membership.join(request, clientHost, caller);
            case SYNC_GROUP -> membership.sync(request);
            case HEARTBEAT -> completedFuture(membership.heartbeat(request.data(HeartbeatRequestData.class)));
            case LEAVE_GROUP -> completedFuture(membership.leave(request, caller));
            case DESCRIBE_GROUPS -> completedFuture(membership.describe(request, caller));
            case LIST_GROUPS -> completedFuture(membership.list(request.data(ListGroupsRequestData.class), caller));
            case OFFSET_COMMIT -> offsets.commit(request.data(OffsetCommitRequestData.class), caller);
            case OFFSET_FETCH -> offsets.fetch(request.data(OffsetFetchRequestData.class), caller);
            case OFFSET_DELETE -> offsets.delete(request.data(OffsetDeleteRequestData.class), caller);
            case DELETE_GROUPS -> offsets.deleteGroups(request.data(DeleteGroupsRequestData.class), caller);
            default -> throw Errors.INVALID_REQUEST.exception();
        };
    }

    @Override
    public void alterOffsets(AlterOffsetsRequest request, StreamObserver<AlterOffsetsResponse> response) {
        RelayAnswers.send(response, () -> {
            try {
                AdmissionInterceptor.caller().require(Right.ADMIN, request.getTopic());
                return offsets.alter(request);
            } catch (StatusException e) {
                return failedFuture(e.getStatus().asRuntimeException());
            } catch (IOException e) {
                return failedFuture(e);
            }
        });
    }

    @Override
    public void close() {
        coordinator.close();
    }
}
