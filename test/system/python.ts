export { pythonProgram } from '../../tools/harness/python';
