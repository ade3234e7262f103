"""Uses librdkafka as a program would, and prints what it saw as JSON. Arguments: a topic, then each name=value."""

import json
import sys
from typing import Any

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

topic = sys.argv[1]
settings = dict(pair.split("=", 1) for pair in sys.argv[2:])
CODECS = ("none", "gzip", "snappy", "lz4", "zstd")
EACH = 200
seen: dict[str, Any] = {}

admin = AdminClient(settings)
admin.create_topics([NewTopic(topic, 3)])[topic].result()
seen["partitions"] = len(admin.list_topics().topics[topic].partitions)

acked = []
for codec in CODECS:
    producer = Producer({**settings, "compression.type": codec, "enable.idempotence": codec == "zstd"})
    for n in range(EACH):
        producer.produce(
            topic,
            f"{codec} {n} {'x' * 100}",
            key=f"k{n}",
            headers=[("b", b"\xff"), ("a", None), ("b", b"2")],
            timestamp=1000 + n,
            on_delivery=lambda error, record: acked.append(str(error) if error else record.value().decode()),
        )
    producer.flush()

consumer = Consumer({**settings, "group.id": topic, "auto.offset.reset": "earliest"})
consumer.subscribe([topic])
records = []
while len(records) < len(CODECS) * EACH:
    records += consumer.consume(500, 1)
consumer.commit(asynchronous=False)
partitions = [TopicPartition(topic, partition) for partition in range(3)]
seen["same"] = sorted(record.value().decode() for record in records) == sorted(acked)
seen["headers"] = sorted({repr(record.headers()) for record in records})
seen["times"] = all(record.timestamp()[1] == 1000 + int(record.key()[1:]) for record in records)
seen["committed"] = sum(place.offset for place in consumer.committed(partitions))
seen["members"] = len(admin.describe_consumer_groups([topic])[topic].result().members)
consumer.close()

try:
    Producer({**settings, "transactional.id": "t"}).init_transactions(30)
except KafkaException as refusal:
    seen["transactions"] = "does not support transactions" in str(refusal)
print(json.dumps(seen))
