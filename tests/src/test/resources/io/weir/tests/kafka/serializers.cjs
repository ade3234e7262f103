// Produces and consumes with Confluent's serializers. Arguments: the broker, the registry, a token, and a file of descriptors.
const assert = require('assert');
const fs = require('fs');
const { Kafka, logLevel } = require('kafkajs');
const sr = require('@confluentinc/schemaregistry');
const { create, createFileRegistry, fromBinary } = require('@bufbuild/protobuf');
const { FileDescriptorSetSchema } = require('@bufbuild/protobuf/wkt');

const [broker, url, token, descriptors] = process.argv.slice(2);
const kafka = new Kafka({ brokers: [broker], sasl: { mechanism: 'plain', username: 'u', password: token }, logLevel: logLevel.NOTHING });
const registry = () =>
  new sr.SchemaRegistryClient({ baseURLs: [url], basicAuthCredentials: { credentialsSource: 'USER_INFO', userInfo: `u:${token}` } });

async function first(topic) {
  const consumer = kafka.consumer({ groupId: `js-${topic}`, maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topic, fromBeginning: true });
  const value = await new Promise((done) => consumer.run({ eachMessage: async ({ message }) => done(message.value) }));
  await consumer.disconnect();
  return value;
}

async function roundTrip(topic, value, serializer, deserializer) {
  const producer = kafka.producer();
  await producer.connect();
  await producer.send({ topic, messages: [{ value: await serializer.serialize(topic, value) }] });
  await producer.disconnect();
  return deserializer.deserialize(topic, await first(topic));
}

async function main() {
  const { VALUE } = sr.SerdeType;
  const order = { id: 7, name: 'café', paid: true };
  const avro = new sr.AvroSerializer(registry(), VALUE, { autoRegisterSchemas: true });
  assert.deepEqual({ ...(await roundTrip('js_avro', order, avro, new sr.AvroDeserializer(registry(), VALUE, {}))) }, order);

  const types = createFileRegistry(fromBinary(FileDescriptorSetSchema, fs.readFileSync(descriptors)));
  const Order = types.getMessage('shop.Order');
  const proto = new sr.ProtobufSerializer(registry(), VALUE, { autoRegisterSchemas: true });
  proto.registry.add(Order);
  const reader = new sr.ProtobufDeserializer(registry(), VALUE, {});
  const message = create(Order, { id: 2n ** 64n - 2n, placed: { seconds: 86400n }, to: { city: 'Oslo' }, tags: ['c'] });
  const back = await roundTrip('js_proto', message, proto, reader);
  const pythons = await reader.deserialize('py_proto', await first('py_proto'));
  console.log('read', back.id, back.to.city, pythons.to.city);
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
