/** The views in a browser: as `warpwatch serve` gives them, or as a report. */
import './bridge.ts'; // first, since the views look for it as they load
import { mount } from 'svelte';
import App from '../App.svelte';
import '../styles/tokens.css';
import '../styles/base.css';
import { followAddress } from './address.svelte.ts';
import './font.css';

followAddress();
mount(App, { target: document.body });
