"""Produces and consumes with Confluent's serializers. Arguments: the broker, the registry, and a token."""

import json
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

from confluent_kafka import Consumer, Producer
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import Deserializer, SerializationContext, Serializer
from grpc_tools import protoc

broker, url, token = sys.argv[1:]
login = {"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "PLAIN", "sasl.username": "u", "sasl.password": token}


def registry() -> SchemaRegistryClient:
    return SchemaRegistryClient({"url": url, "basic.auth.user.info": f"u:{token}"})


def round_trip(topic: str, value: object, write: Serializer, read: Deserializer) -> None:
    context = SerializationContext(topic, "value")
    key = AvroSerializer(registry(), '"string"')("ann", SerializationContext(topic, "key"))
    failures = []
    producer = Producer({"bootstrap.servers": broker, **login})
    producer.produce(topic, write(value, context), key, on_delivery=lambda error, _: failures.append(error))
    producer.flush()
    assert failures == [None], failures
    consumer = Consumer({"bootstrap.servers": broker, "group.id": topic, "auto.offset.reset": "earliest", **login})
    consumer.subscribe([topic])
    back = read(consumer.poll(120).value(), context)
    consumer.close()
    assert back == value, back


def record(*fields: tuple[str, object]) -> str:
    return json.dumps({"type": "record", "name": "Order", "fields": [{"name": n, "type": t} for n, t in fields]})


avro = record(
    ("id", "long"),
    ("placed", {"type": "long", "logicalType": "timestamp-micros"}),
    ("total", {"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 2}),
    ("due", ["null", {"type": "int", "logicalType": "date"}]),
)
placed = datetime(2026, 3, 1, 10, 0, 0, 123456, UTC)
order = {"id": 2**63 - 1, "placed": placed, "total": Decimal("-123456789012345678.90"), "due": date(1969, 12, 31)}
round_trip("py_avro", order, AvroSerializer(registry(), avro), AvroDeserializer(registry()))

here, built_in = Path(__file__).parent, Path(protoc.__file__).parent / "_proto"
outputs = ["--python_out=.", "--descriptor_set_out=descriptors", "--include_imports"]
assert protoc.main(["protoc", f"-I{here}", f"-I{built_in}", *outputs, "order.proto", "address.proto"]) == 0
sys.path.append(".")
Order = __import__("order_pb2").Order
message = Order(id=2**64 - 1, placed=placed, to={"city": "Zürich"}, tags=["a", "b"])
round_trip("py_proto", message, ProtobufSerializer(Order, registry()), ProtobufDeserializer(Order, {}, registry()))

shape = json.dumps({"title": "Order", "type": "object", "properties": {"id": {"type": "integer"}}})
round_trip(
    "py_json", {"id": 7}, JSONSerializer(shape, registry()), JSONDeserializer(None, schema_registry_client=registry())
)

client = registry()
codes = []
for call in (
    lambda: client.register_schema("py_avro-value", Schema(record(("id", "string")), "AVRO")),
    lambda: client.register_schema("py_avro-value", Schema("{", "AVRO")),
    lambda: client.get_latest_version("none"),
    lambda: client.get_version("py_avro-value", 9),
    lambda: client.get_schema(999),
):
    try:
        call()
    except SchemaRegistryError as error:
        codes.append(error.error_code)
print("codes", codes, "compatible", client.test_compatibility("py_avro-value", Schema(record(), "AVRO")))
