import type { Options } from './fields';

interface SegmentsProps {
  label: string;
  options: Options;
  value: string;
  choose: (value: string) => void;
}

/** A row of buttons, of which one is pressed. */
export function Segments({ label, options, value, choose }: SegmentsProps) {
  return (
    <div className="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} aria-pressed={option === value} onClick={() => choose(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}
