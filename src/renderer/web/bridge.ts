import { REPORT_ELEMENT } from '../../core/report/model.ts';
import { reportBridge } from './report-bridge.ts';
import { serverBridge } from './server-bridge.ts';

const report = document.getElementById(REPORT_ELEMENT);
Object.assign(window, { warpwatch: report ? reportBridge(report) : serverBridge() });
