import { Counter } from 'prom-client';

const accepted = new Counter({
  name: 'postern_accepted_total',
  help: 'What was acknowledged, by kind.',
  labelNames: ['kind'],
});

export const acceptedEvents = accepted.labels('event');
export const acceptedEmails = accepted.labels('email');
