/**
 * The read-only HTTP routes: probes, metrics and the live page. Requests arrive on one event loop;
 * whatever grows with the installation is put together on one worker thread.
 */
@NullMarked
package web;

import org.jspecify.annotations.NullMarked;
