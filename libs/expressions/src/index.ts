export { ExpressionChecks } from './expression-checks';
export { Evaluator, type Selection } from './evaluator';
export { ExpressionError } from './expression-error';
export { EventVariables } from './variables';
