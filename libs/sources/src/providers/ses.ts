import type { LifecycleType, Meaning, Provider } from '../provider';
import { checkSnsMessage, confirmSubscription } from '../sns';
import { itemOf, listOf, lookUp, objectOf, textOf } from '../values';
import { mailOf } from './ses-mail';

/** For each of SES's types: ours, the field that has its details, and the list of recipients in that. */
const TYPES: Record<string, [type: LifecycleType, details: string, recipients?: string]> = {
  Delivery: ['delivered', 'delivery', 'recipients'],
  DeliveryDelay: ['deferred', 'deliveryDelay', 'delayedRecipients'],
  Bounce: ['bounced', 'bounce', 'bouncedRecipients'],
  Complaint: ['spam', 'complaint', 'complainedRecipients'],
  Open: ['opened', 'open'],
  Click: ['clicked', 'click'],
  Subscription: ['unsubscribed', 'subscription'],
};

export const ses: Provider = {
  settings: ['topic_arn', 'bucket'],
  required: ['topic_arn'],
  // SNS sends messages of up to 256 KiB over HTTPS, and escapes them once more in the request.
  maxJsonBytes: 1024 * 1024,
  async check(request, settings, services) {
    const { topic_arn = '' } = settings;
    const message = await checkSnsMessage(request, topic_arn, services);
    if (message.Type === 'UnsubscribeConfirmation') return { note: 'SNS has ended the subscription.' };
    if (message.Type === 'SubscriptionConfirmation') {
      await confirmSubscription(message, topic_arn, services);
      return { note: 'Postern confirmed the subscription.' };
    }
    const item = itemOf(textOf(message.Message) ?? '', textOf(message.MessageId));
    const notice = objectOf(item.value);
    const isTest =
      item.text.startsWith('Successfully validated SNS topic') ||
      objectOf(notice.mail).messageId === 'AMAZON_SES_SETUP_NOTIFICATION';
    if (isTest) return { note: 'SES tested the topic.' };
    const mail = notice.notificationType === 'Received' ? await mailOf(notice, settings, services) : undefined;
    return mail ? { mail } : { items: [item] };
  },
  map(item) {
    const ownType = item.eventType ?? item.notificationType;
    const [type, field = '', listName] = lookUp(TYPES, ownType) ?? [];
    const [mail, details] = [objectOf(item.mail), objectOf(item[field])];
    return {
      ownType,
      type: isOpposite(details) ? undefined : type,
      time: details.timestamp ?? mail.timestamp,
      messageId: textOf(objectOf(mail.commonHeaders).messageId) ?? mail.messageId,
      recipients: listOf(listName ? details[listName] : mail.destination).map((entry) => recipientOf(entry, details)),
      // A complaint lists every recipient at the mail service that sent it, since most services hide who complained.
      isAboutAny: type !== undefined && (!listName || type === 'spam'),
      bounceType: details.bounceType === 'Permanent' ? 'hard' : 'soft',
      custom: customTags(mail.tags),
    };
  },
};

function recipientOf(entry: unknown, details: Record<string, unknown>): Meaning['recipients'][number] {
  const { emailAddress = entry, status, diagnosticCode = details.smtpResponse } = objectOf(entry);
  return { address: emailAddress, status, diagnostic: diagnosticCode };
}

/** A complaint can say that mail is not spam, and a change of subscription can be to opt in. */
function isOpposite({
  complaintFeedbackType,
  newTopicPreferences,
  oldTopicPreferences,
}: Record<string, unknown>): boolean {
  if (newTopicPreferences === undefined) return complaintFeedbackType === 'not-spam';
  const before = optOuts(oldTopicPreferences);
  return [...optOuts(newTopicPreferences)].every((topic) => before.has(topic));
}

function optOuts(preferences: unknown): Set<unknown> {
  const { unsubscribeAll, topicSubscriptionStatus } = objectOf(preferences);
  const topics = listOf(topicSubscriptionStatus).map(objectOf);
  const names = topics.flatMap(({ topicName, subscriptionStatus }) =>
    subscriptionStatus === 'OptOut' ? [topicName] : [],
  );
  return new Set(unsubscribeAll === true ? ['*', ...names] : names);
}

/** SES gives each tag as a list, and adds tags of its own. */
function customTags(tags: unknown): Record<string, unknown> {
  const own = Object.entries(objectOf(tags)).filter(([name]) => !name.startsWith('ses:'));
  return Object.fromEntries(
    own.map(([name, values]) => [name, listOf(values).length === 1 ? listOf(values)[0] : values]),
  );
}
