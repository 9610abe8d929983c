import mark from './mark.svg';

export function Brand() {
  return (
    <span className="brand">
      <img src={mark} alt="" width={22} height={22} />
      Postern
    </span>
  );
}
