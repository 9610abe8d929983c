import type { Command } from 'commander';
import { program } from './program';

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];

test.each(leavesOf(program).map((command) => [`${command.parent?.name()} ${command.name()}`, command]))(
  'the help of %s has examples that run that command',
  (_, command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const examples = [...help.matchAll(/^ {2}postern (.*)$/gm)].map(([, line]) => line.replaceAll("'", '').split(' '));
    const action = jest.fn();
    command.action(action);
    for (const example of examples) program.parse(example, { from: 'user' });
    expect(examples.length).toBeGreaterThan(0);
    expect(action).toHaveBeenCalledTimes(examples.length);
  },
);
