/** What a permitted process may use, and the cgroups that hold it to that. All of it blocks. */
@NullMarked
package host.cgroup;

import org.jspecify.annotations.NullMarked;
