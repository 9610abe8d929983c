import type { Admin } from 'kafkajs';

/** Deletes a partition's records below the offset. */
export async function trimBelow(admin: Admin, topic: string, partition: number, offset: number): Promise<void> {
  // kafkajs looks for the leader in what it has cached, and only this call makes sure that the topic is there.
  await admin.fetchTopicOffsets(topic);
  await admin.deleteTopicRecords({ topic, partitions: [{ partition, offset: String(offset) }] });
}
