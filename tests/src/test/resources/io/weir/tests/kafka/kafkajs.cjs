// Uses KafkaJS as a program would, and prints what it saw as JSON. Arguments: the broker and a topic.
const { Kafka, CompressionTypes, logLevel } = require("kafkajs");

const [broker, topic] = process.argv.slice(2);
const kafka = new Kafka({ brokers: [broker], logLevel: logLevel.NOTHING });

async function main() {
  const producer = kafka.producer();
  await producer.connect();
  for (const compression of [CompressionTypes.None, CompressionTypes.GZIP]) {
    const messages = Array.from({ length: 50 }, (_, n) => ({ key: `k${n}`, value: `${n}`, headers: { h: ["1", "2"] } }));
    await producer.send({ topic, compression, messages });
  }
  await producer.disconnect();

  const consumer = kafka.consumer({ groupId: topic });
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  const received = [];
  await new Promise((done, fail) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => fail(payload.error));
    consumer.run({ eachMessage: async ({ message }) => received.push(message) === 100 && done() });
  });
  await consumer.disconnect();

  const admin = kafka.admin();
  const [{ partitions }] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
  await admin.disconnect();
  console.log(
    JSON.stringify({
      sum: received.reduce((sum, message) => sum + Number(message.value), 0),
      headers: received[0].headers.h.map(String),
      committed: partitions.reduce((sum, { offset }) => sum + Math.max(0, offset), 0),
    }),
  );
}

main();
