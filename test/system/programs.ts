export { condaProgram, program } from '../../tools/harness/programs';
